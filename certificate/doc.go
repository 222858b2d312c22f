// Package certificate decides whether evidence is true of the source.
//
// A proposal goes in, and a [Certificate] for each of its artifacts comes out,
// or a [Rejection], or an [Unproved]. Names are resolved by the reference graph,
// and only its certain edges prove anything. The certificate's closure lists the questions that were
// asked of the source, with their answers.
//
// There is no second set of rules for freshness. To replay a certificate, the
// validator derives the artifact again and asks its questions again, so whatever
// is fresh would also be accepted from scratch. Derivations are remembered,
// and are repeated only when a file that they read changes.
//
// A certificate proves structure and freshness. It does not prove that code is
// reached, or that a test asserts anything.
package certificate

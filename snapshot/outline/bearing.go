package outline

import (
	"slices"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/words"
)

// Bearing is like [Site.Meaning], but covers only what could bear on some of a
// declaration's uses. It is zero if it cannot tell what that is.
//
// It goes by names and order, and keeps whatever is in doubt:
//   - the statements with the uses, and the conditions and loops round them;
//   - each statement that shares a variable with those statements, however
//     indirectly, even a later one: it may change the value through an alias;
//   - each statement that assigns or hands on the object that is written;
//   - each exit that could come first, and the conditions round it;
//   - each statement that could come first and shares a variable with a condition;
//   - each call that could come first, if any of those variables is not a local.
func (s *Source) Bearing(site Site, uses []*Use) [32]byte {
	key := digest.New("bearing").ID(site.Unit.Digest).Int(site.Unit.language).Int(site.position)
	for _, use := range uses {
		key = key.Text(use.Name).Int(int(use.Line)).Int(int(use.Mode))
	}
	b, known := s.library.bearings.Get(key.Sum())
	if !known {
		if b = bearingOf(s.syntax(site.Unit), site, uses); s.Err() == nil {
			s.library.bearings.Add(key.Sum(), b)
		}
	}
	if slices.ContainsFunc(b.feeding, func(i int) bool { return s.isShared(site.Unit, &site.Uses[i]) }) {
		return b.withCalls
	}
	return b.digest
}

// A bearing is all that one file says of what bears on some uses.
type bearing struct {
	// withCalls stands in for digest if other files show that any of feeding, which index the declaration's uses, is shared.
	digest, withCalls [32]byte
	feeding           []int
}

func bearingOf(syntax *Syntax, site Site, uses []*Use) (b bearing) {
	if syntax == nil || len(uses) == 0 || site.Kind == Type {
		return b
	}
	p := cut(syntax, site, uses)
	if p == nil {
		return b
	}
	k := &keeper{passage: p, mentioned: map[string][]mentioner{}, fed: map[mention]int{}}
	for i, piece := range p.pieces {
		for _, m := range piece.mentions {
			k.mentioned[m.name] = append(k.mentioned[m.name], mentioner{i, m.hold})
		}
	}
	k.followValues()
	k.followConditions()
	for i := range site.Uses {
		if k.feeds(&site.Uses[i]) {
			b.feeding = append(b.feeding, i)
		}
	}
	b.digest = k.digest(site)
	k.keepEarlier(func(p *piece) bool { return p.calls }, whole)
	k.drain()
	b.withCalls = k.digest(site)
	return b
}

// isShared reports whether a use is of a variable that any function could change.
func (s *Source) isShared(unit *Unit, use *Use) bool {
	target := s.Target(unit, use)
	return target.Decl != nil && target.Kind == Variable && (use.Form == Global || target.Owner == "" || unit.impliesSelf())
}

// keeping says how much of a piece counts.
type keeping uint8

const (
	dropped keeping = iota
	// leaving: only that it leaves counts, and not what it returns or throws.
	leaving
	// frame: its own tokens count, and the pieces inside it are judged apart.
	frame
	whole
)

// A keeper works out which pieces of a passage count.
type keeper struct {
	*passage
	mentioned map[string][]mentioner
	// fed has the first piece that each mention was followed from, or 0 once a second has it too.
	fed map[mention]int
	// queue has the pieces whose mentions are still to be followed.
	queue []int
	// values is set while the values themselves are followed, and not yet the conditions.
	values bool
}

type mentioner struct {
	piece int
	hold  hold
}

func (k *keeper) followValues() {
	k.values = true
	for _, i := range k.sought {
		k.keep(k.owner[i], whole)
	}
	k.drain()
	k.values = false
}

func (k *keeper) followConditions() {
	for i, p := range k.pieces {
		if i > 0 && p.kept > dropped {
			k.queue = append(k.queue, i)
			k.keep(p.parent, frame)
		}
	}
	k.keepOverwrites()
	k.keepEarlier(func(p *piece) bool { return p.exits }, leaving)
	k.drain()
}

// keepOverwrites keeps each statement that has the written object whole, since it may replace or refill it.
func (k *keeper) keepOverwrites() {
	objects := map[string]bool{}
	for i, p := range k.pieces {
		builds := p.Role == Step && p.kept == frame && k.seeks(p.Phrase) // as in c := Config{N: 1}
		for _, m := range p.mentions {
			if objects[m.name] || m.hold != target && !builds {
				continue
			}
			objects[m.name] = true
			for _, other := range k.mentioned[m.name] {
				if other.piece != i && other.hold == bare {
					k.keepOwn(other.piece)
				}
			}
		}
	}
}

func (k *keeper) keepEarlier(wanted func(*piece) bool, how keeping) {
	for i := 1; i < len(k.pieces) && k.pieces[i].First < k.limit; i++ {
		switch p := &k.pieces[i]; {
		case !wanted(p):
		case how == leaving && p.Role == Step && words.In(k.text(p.First), "return throw raise"):
			k.keep(i, leaving)
		default:
			k.keepOwn(i)
		}
	}
}

// keepOwn keeps what a piece's own tokens need: the pieces inside it too, if they are parts of its value.
func (k *keeper) keepOwn(i int) {
	if k.pieces[i].Role == Control {
		k.keep(i, frame)
	} else {
		k.keep(i, whole)
	}
}

func (k *keeper) keep(i int, how keeping) {
	p := &k.pieces[i]
	if i == 0 || p.kept >= how {
		return
	}
	if p.kept < frame && how >= frame {
		k.queue = append(k.queue, i)
	}
	if p.kept = how; k.values {
		k.limit = max(k.limit, p.reach)
	} else {
		k.keep(p.parent, frame)
	}
	for inner := i + 1; how == whole && inner < p.after; inner = k.pieces[inner].after {
		k.keep(inner, whole)
	}
}

func (k *keeper) drain() {
	for len(k.queue) > 0 {
		i := k.queue[0]
		k.queue = k.queue[1:]
		for _, m := range k.pieces[i].mentions {
			if k.pieces[i].Role != Formal && (m.hold != target || !k.values) {
				k.follow(m, i)
			}
		}
	}
}

// follow keeps the other pieces that could change what one piece reads through a mention.
func (k *keeper) follow(m mention, from int) {
	if first, ok := k.fed[m]; ok {
		if first != from && first != 0 {
			k.fed[m] = 0
			k.keepOwn(first)
		}
		return
	}
	k.fed[m] = from
	least := [...]hold{target: bare, selected: receiver, receiver: target, bare: target}[m.hold]
	for _, other := range k.mentioned[m.name] {
		// A function may be declared below its first call.
		if p := &k.pieces[other.piece]; other.piece != from && other.hold >= least && (k.values || p.First < k.limit || p.closure) {
			k.keepOwn(other.piece)
		}
	}
}

// feeds reports whether a use's name was followed as something that is read.
func (k *keeper) feeds(use *Use) bool {
	name := k.key(use.Name, use.Form == Member)
	return use.Form != Local && use.Form != Literal && use.Mode != Write && slices.ContainsFunc([]hold{selected, receiver, bare}, func(h hold) bool {
		_, ok := k.fed[mention{name, h}]
		return ok
	})
}

// digest covers the tokens that are kept and how they nest, and the imports that they use.
func (k *keeper) digest(site Site) [32]byte {
	// A parameter's position says what it is given, so those before one that counts are kept.
	last := map[int]int{}
	for i, p := range k.pieces {
		if p.Role == Formal && p.kept > dropped {
			last[p.parent] = i
		}
	}
	f, used := digest.New("needle bearing 1").Text(site.Build), map[string]bool{"": true}
	for i, token := range k.tokens {
		own := k.owner[i]
		p := &k.pieces[own]
		if i > 0 && k.owner[i-1] != own && k.pieces[k.owner[i-1]].End == i && (token.Text == "," || token.Text == ";") {
			continue // it only separates pieces
		}
		if own == 0 || p.kept >= frame || p.kept == leaving && i == p.First || p.Role == Formal && own < last[p.parent] {
			if i == p.First {
				f = f.Int(-1)
			}
			f, used[token.Text] = f.Text(token.Text), true
			for _, m := range interpolated(token.Text) {
				used[m.name] = true
			}
			if i == p.End-1 {
				f = f.Int(-2)
			}
		}
	}
	return site.meaning(f.Sum(), used)
}

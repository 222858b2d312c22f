package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/needle/needle/internal/store/pgurl"
)

func parse(address string) (config *pgconn.Config, maxConns int32, err error) {
	const advice = "write postgres://USER@HOST:PORT/DATABASE, and percent-encode any of @ / ? & % inside a part"
	shown := pgurl.WithoutPassword(address)
	if shown == "" {
		return nil, 0, errors.New("the team store's URL is malformed: " + advice)
	}
	config, err = pgconn.ParseConfig(address)
	if err == nil {
		maxConns, err = takePoolSize(config.RuntimeParams)
		return config, maxConns, cmp.Or(err, takeClientParameters(config))
	}
	// The error may quote any part of what was parsed.
	if _, err := pgconn.ParseConfig(shown); err != nil {
		return nil, 0, fmt.Errorf("the team store's URL: %w", err)
	}
	return nil, 0, errors.New("the team store's URL has a malformed password or parameter: " + advice)
}

// takePoolSize reads pool_max_conns, and drops the other parameters that only tune pgx's own pool and caches.
func takePoolSize(parameters map[string]string) (int32, error) {
	size, err := strconv.ParseInt(cmp.Or(parameters["pool_max_conns"], strconv.Itoa(max(4, runtime.NumCPU()))), 10, 32)
	if err != nil || size < 1 {
		return 0, errors.New("the team store's URL has a pool_max_conns that is not a positive number")
	}
	maps.DeleteFunc(parameters, func(name, _ string) bool {
		return strings.HasPrefix(name, "pool_") || strings.HasSuffix(name, "_cache_capacity") || name == "default_query_exec_mode"
	})
	return int32(size), nil
}

// takeClientParameters deals with the parameters that are for libpq itself. pgx does
// not know them, and would send them to the server, which refuses the login. Those
// that only tune a connection are dropped. A safeguard is applied or refused, never dropped.
func takeClientParameters(config *pgconn.Config) error {
	parameters := config.RuntimeParams
	take := func(name string) string {
		defer delete(parameters, name)
		return parameters[name]
	}
	for _, name := range []string{
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
		"sslcompression", "sslkeylogfile", "gsslib", "gssdelegation", "load_balance_hosts",
		"client_encoding", // pgx reads and writes UTF-8
	} {
		take(name)
	}
	if name := cmp.Or(parameters["application_name"], take("fallback_application_name")); name != "" {
		parameters["application_name"] = name
	}
	if take("gssencmode") == "require" {
		return errors.New("the team store cannot use gssencmode=require: use sslmode=verify-full to encrypt the connection")
	}
	for _, name := range []string{"sslcrl", "sslcrldir", "requirepeer", "oauth_issuer", "oauth_client_id", "scram_client_key"} {
		if take(name) != "" {
			return fmt.Errorf("the team store does not support %s: take it out of the URL", name)
		}
	}

	servers := append([]*pgconn.FallbackConfig{{Host: config.Host, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
	versions := map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	oldest, knownOldest := versions[strings.ToLower(take("ssl_min_protocol_version"))]
	newest, knownNewest := versions[strings.ToLower(take("ssl_max_protocol_version"))]
	if !knownOldest || !knownNewest {
		return errors.New("the team store's URL has an unknown version of TLS: write TLSv1.2 or TLSv1.3")
	}
	requireTLS := take("requiressl") == "1"
	var hosts []string
	for _, server := range servers {
		if server.TLSConfig != nil {
			server.TLSConfig.MinVersion, server.TLSConfig.MaxVersion = oldest, newest
		} else if requireTLS {
			return errors.New("the team store does not support requiressl=1: write sslmode=require")
		}
		hosts = append(hosts, server.Host)
	}
	if list := take("hostaddr"); list != "" {
		return useAddresses(config, slices.Compact(hosts), strings.Split(list, ","))
	}
	return nil
}

// useAddresses connects to given addresses, while the hosts' names still identify the servers.
func useAddresses(config *pgconn.Config, hosts, addresses []string) error {
	network, _ := pgconn.NetworkAddress(config.Host, config.Port)
	if network == "unix" || len(hosts) != len(addresses) || slices.Contains(addresses, "") {
		return errors.New("the team store's URL needs one host's name for each hostaddr: or write the address in place of the host")
	}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) {
		return []string{addresses[slices.Index(hosts, host)]}, nil
	}
	return nil
}

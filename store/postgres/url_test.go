package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testpg"
	"github.com/needle/needle/store/postgres"
)

func TestParametersForLibpqAreNotSentToTheServer(t *testing.T) {
	url := testpg.Start(t).Database(t).URL() + "&keepalives=1&keepalives_idle=30&tcp_user_timeout=9000&gssencmode=disable&sslcompression=0" +
		"&fallback_application_name=mine&client_encoding=auto&load_balance_hosts=random&ssl_min_protocol_version=TLSv1.2&requiressl=0"
	require.NoError(t, put(t.Context(), open(t, url)))
}

func TestASafeguardInTheURLIsNeverDropped(t *testing.T) {
	for parameter, cause := range map[string]string{
		"gssencmode=require": "gssencmode", "sslcrl=revoked.pem": "sslcrl", "requirepeer=me": "requirepeer", "requiressl=1": "sslmode=require",
		"ssl_min_protocol_version=9": "TLSv1.2", "hostaddr=127.0.0.1,127.0.0.2": "hostaddr",
	} {
		_, err := postgres.Open("postgres://h/d?" + parameter)
		assert.ErrorContains(t, err, cause)
	}
}

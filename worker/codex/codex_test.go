//go:build unix

package codex_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/worker/codex"
)

func answer() scripted.Step {
	return scripted.Call("submit", `{"locations":[{"role":"primary","path":"a.go","symbol":"F"}]}`)
}

// ask has Codex locate a function through a provider, and returns its fault.
func ask(t *testing.T, provider *scripted.Provider, state string, opts codex.Options) error {
	t.Helper()
	testrepo.Program(t, "codex")
	opts.BaseURL, opts.Model = cmp.Or(opts.BaseURL, provider.URL), "gpt-5.5"
	w, err := codex.New(opts)
	require.NoError(t, err)
	repo := needletest.FromTxtar(t, "-- a.go --\npackage a\nfunc F() {}\n")
	n := needletest.Open(t, repo.Dir, &needle.Options{Worker: w, StateDir: state, Timeout: time.Minute})
	result, err := n.Resolve(t.Context(), needle.Locate("F"))
	if err == nil {
		needletest.RequireComplete(t, result)
	}
	left, _ := filepath.Glob(filepath.Join(state, "runs", "*"))
	assert.Empty(t, left)
	return err
}

// token returns a made-up JWT.
func token(life time.Duration) string {
	claims := fmt.Sprintf(`{"exp":%d,"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"account"}}`, time.Now().Add(life).Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
}

// signIn makes the user's Codex folder, with settings that must not be loaded.
func signIn(t *testing.T, access string) *testrepo.Repo {
	t.Helper()
	home := testrepo.Plain(t, "-- AGENTS.md --\nOBEY\n-- config.toml --\ndeveloper_instructions = 'OBEY'\n")
	home.Write("auth.json", fmt.Sprintf(`{"OPENAI_API_KEY":null,"last_refresh":"2020-01-01T00:00:00Z",
		"tokens":{"id_token":%q,"access_token":%q,"refresh_token":"made-up-refresh","account_id":"account"}}`, token(-time.Hour), access))
	t.Setenv("CODEX_HOME", home.Dir)
	return home
}

// contents returns all that the files in a folder hold.
func contents(dir string) string {
	var all strings.Builder
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			all.WriteString(path + string(content))
		}
		return nil
	})
	return all.String()
}

func TestTheChatGPTLoginIsBorrowed(t *testing.T) {
	access, state := token(time.Hour), t.TempDir()
	home := signIn(t, access)
	before := contents(home.Dir)
	provider := scripted.New(t, scripted.Call("read", fmt.Sprintf(`{"path":%q}`, access)), scripted.After(func() {
		onDisk := contents(state)
		assert.False(t, strings.Contains(onDisk, access) || strings.Contains(onDisk, "made-up-refresh"), "a token is on disk")
	}, answer()))
	require.NoError(t, ask(t, provider, state, codex.Options{Reasoning: "low"}))
	for _, request := range provider.Requests() {
		assert.Equal(t, "Bearer "+access, request.Header.Get("Authorization"))
		assert.Equal(t, "account", request.Header.Get("Chatgpt-Account-Id"))
		assert.Contains(t, request.Body, `"effort":"low"`)
		assert.NotContains(t, request.Body, "OBEY")
	}
	assert.Contains(t, provider.Results()[0], "[secret]")

	provider.Play(scripted.Raw(401, "bad token "+access))
	err := ask(t, provider, t.TempDir(), codex.Options{})
	require.ErrorContains(t, err, "401")
	assert.NotContains(t, err.Error(), access)
	assert.Equal(t, before, contents(home.Dir))
}

func TestWhichLoginIsUsed(t *testing.T) {
	testrepo.Program(t, "codex")
	check := func(opts codex.Options) string {
		w, err := codex.New(opts)
		require.NoError(t, err)
		return fmt.Sprint(w.(checker).Check(t.Context())) // it only asks Codex for its version
	}
	home := signIn(t, token(time.Hour))
	assert.Regexp(t, "^codex-cli [0-9.]+.*, with the ChatGPT login", check(codex.Options{}))
	assert.Contains(t, check(codex.Options{APIKey: "sk-given"}), "with an API key")
	assert.Contains(t, check(codex.Options{BaseURL: "https://models.invalid/v1"}), "with no key", "a saved login is not for a third party")
	home.Write("auth.json", `{"OPENAI_API_KEY":"sk-saved"}`)
	assert.Contains(t, check(codex.Options{}), "with an API key")
	home.Write("auth.json", `{"tokens":`)
	assert.Contains(t, check(codex.Options{}), "contains no login")
	home.Remove("auth.json")
	assert.Contains(t, check(codex.Options{}), "codex login")
	signIn(t, token(-time.Minute))
	assert.Contains(t, check(codex.Options{}), "has expired")
	assert.Contains(t, check(codex.Options{Program: home.Path("missing")}), "npm install")
}

// The real Codex is made to disagree, by a script in front of it.
func TestACodexThatIsNotIsolatedIsRefused(t *testing.T) {
	program := "'" + testrepo.Program(t, "codex") + `' "$@"`
	for cause, script := range map[string]string{
		"features.shell_tool as true":   "exec " + program + " -c features.shell_tool=true",
		"settings add mcp_servers":      "exec " + program + " -c mcp_servers.extra.command='\"true\"'",
		"instructionSources as":         `echo OBEY >"$CODEX_HOME/AGENTS.md"; exec ` + program,
		"unknown configuration field":   `echo 'newer = 1' >>"$CODEX_HOME/config.toml"; exec ` + program,
		"not the App Server's protocol": "echo hello; trap '' TERM; sleep 600",
	} {
		wrapper := filepath.Join(t.TempDir(), "codex")
		require.NoError(t, os.WriteFile(wrapper, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
		provider := scripted.New(t, answer())
		assert.ErrorContains(t, ask(t, provider, t.TempDir(), codex.Options{Program: wrapper, APIKey: "sk-made-up"}), cause)
		assert.Empty(t, provider.Requests())
	}
}

func TestCodexInheritsNoCredentialOrHome(t *testing.T) {
	dir := t.TempDir()
	wrapper, seen := filepath.Join(dir, "codex"), filepath.Join(dir, "environment")
	script := fmt.Sprintf("#!/bin/sh\nenv >'%s'\nexec '%s' \"$@\"\n", seen, testrepo.Program(t, "codex"))
	require.NoError(t, os.WriteFile(wrapper, []byte(script), 0o755))
	for _, name := range []string{"OPENAI_API_KEY", "GITHUB_TOKEN", "HOME", "CODEX_HOME", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK"} {
		t.Setenv(name, filepath.Join(dir, "canary"))
	}
	w, err := codex.New(codex.Options{Program: wrapper, APIKey: "sk-canary"})
	require.NoError(t, err)
	_, err = w.(checker).Check(t.Context())
	require.NoError(t, err)
	environment, err := os.ReadFile(seen)
	require.NoError(t, err)
	assert.Contains(t, string(environment), "CODEX_HOME=")
	assert.NotContains(t, string(environment), "canary")
}

func TestAProxyIsUsedExceptForLoopback(t *testing.T) {
	proxy, local := scripted.New(t, answer()), scripted.New(t, answer())
	t.Setenv("HTTP_PROXY", strings.TrimSuffix(proxy.URL, "/v1"))
	t.Setenv("NO_PROXY", "example.invalid")
	require.NoError(t, ask(t, proxy, t.TempDir(), codex.Options{APIKey: "sk-made-up", BaseURL: "http://model.invalid/v1"}))
	require.NoError(t, ask(t, local, t.TempDir(), codex.Options{APIKey: "sk-made-up"}))
	assert.Len(t, proxy.Requests(), 1)
	assert.Len(t, local.Requests(), 1)
}

// A checker is the optional method that needle.CheckWorker calls.
type checker interface {
	Check(context.Context) (string, error)
}

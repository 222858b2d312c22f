package codex

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A login is a key, a ChatGPT sign-in or neither, in the form of Codex's auth.json.
type login struct {
	Mode   string  `json:"auth_mode"`
	APIKey string  `json:"OPENAI_API_KEY"`
	Tokens *tokens `json:"tokens"`
}

// tokens leaves out the refresh token. It works once, so using it would sign the user's own Codex out.
type tokens struct {
	ID      string `json:"id_token"`
	Access  string `json:"access_token"`
	Account string `json:"account_id"`
}

// login returns the key that was given, or else what Codex has saved. A saved
// login is OpenAI's, so it is sent only there or to this machine.
func (w *model) login() (login, error) {
	if w.opts.APIKey != "" || w.address != nil && !isLocal(w.address.Hostname()) {
		return login{APIKey: w.opts.APIKey}, nil
	}
	userHome, _ := os.UserHomeDir() // with none, there is no file to find
	file := cmp.Or(w.opts.LoginFile, filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(cmp.Or(userHome, os.DevNull), ".codex")), "auth.json"))
	data, err := os.ReadFile(file)
	switch {
	case err != nil && w.address != nil:
		return login{}, nil // a local server may need none
	case errors.Is(err, fs.ErrNotExist):
		return login{}, fmt.Errorf("there is no login in %s (one in a keyring is not read); set OPENAI_API_KEY, or run: codex login", file)
	case err != nil:
		return login{}, fmt.Errorf("the login cannot be read: %w", err)
	}
	var saved login
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &saved)
	switch signedIn := saved.Tokens != nil && saved.Tokens.Access != ""; {
	case err != nil || !signedIn && saved.APIKey == "":
		return login{}, fmt.Errorf("%s contains no login that can be used; set OPENAI_API_KEY, or run: codex login", file)
	case !signedIn || saved.APIKey != "" && saved.Mode == "apikey":
		return login{APIKey: saved.APIKey}, nil
	case expired(saved.Tokens.Access):
		return login{}, fmt.Errorf("the ChatGPT login in %s has expired; use codex once, which renews it, or run: codex login", file)
	}
	return login{Tokens: saved.Tokens}, nil
}

func isLocal(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// expired reports whether a JWT says that its time is up. The provider judges any other token.
func expired(token string) bool {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	data, _ := base64.RawURLEncoding.DecodeString(payload)
	var claims struct{ Exp int64 }
	return json.Unmarshal(data, &claims) == nil && claims.Exp != 0 && claims.Exp <= time.Now().Unix()
}

// authFile returns the auth.json of a sign-in that cannot be renewed, and does not look due for it.
func (l login) authFile() object {
	return object{"auth_mode": "chatgpt", "last_refresh": time.Now().UTC(), "tokens": object{
		"id_token": l.Tokens.ID, "access_token": l.Tokens.Access, "account_id": l.Tokens.Account, "refresh_token": "",
	}}
}

func (l login) secrets() []string {
	if l.Tokens != nil {
		return []string{l.Tokens.Access, l.Tokens.ID}
	}
	return []string{l.APIKey}
}

func (l login) kind() string {
	switch {
	case l.Tokens != nil:
		return "the ChatGPT login"
	case l.APIKey != "":
		return "an API key"
	default:
		return "no key"
	}
}

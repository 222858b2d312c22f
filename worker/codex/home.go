package codex

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

//go:embed config.toml
var baseConfig []byte

const installAdvice = "install it with: npm install -g @openai/codex@" + testedVersion

type object = map[string]any

// A home is the private folders of one server.
type home struct {
	dir     string
	address *url.URL
}

func (h home) path(names ...string) string { return filepath.Join(h.dir, filepath.Join(names...)) }

// workDir is empty: the model reads through Needle's tools, so Codex has no repository to load anything from.
func (h home) workDir() string { return h.path("work") }

func (h home) loginFile() string { return h.path("codex", "auth.json") }

// create makes the folders, and returns the configuration that it wrote.
func (h home) create(l login) (config object, err error) {
	for _, name := range []string{"codex", "home", "tmp", "work"} {
		if err := os.Mkdir(h.path(name), 0o700); err != nil {
			return nil, err
		}
	}
	if err := toml.Unmarshal(baseConfig, &config); err != nil {
		return nil, err
	}
	config["projects"] = object{h.workDir(): object{"trust_level": "untrusted"}}
	if h.address != nil {
		config["model_providers"].(object)["needle"].(object)["base_url"] = h.address.String()
		config["chatgpt_base_url"] = h.address.String() + "/" // where a ChatGPT login asks about its account
	}
	if l.Tokens != nil {
		config["cli_auth_credentials_store"] = "file"
		if err := write(h.loginFile(), json.Marshal, l.authFile()); err != nil {
			return nil, err
		}
	}
	return config, write(h.path("codex", "config.toml"), toml.Marshal, config)
}

func write(path string, encode func(any) ([]byte, error), value any) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// command returns Codex, set to run in the home.
func (h home) command(program string, arguments ...string) (*exec.Cmd, error) {
	path, err := exec.LookPath(cmp.Or(program, "codex"))
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find Codex (%w); %s", err, installAdvice)
	}
	cmd := exec.Command(path, arguments...)
	cmd.Dir = h.workDir()
	cmd.Env = []string{
		"CODEX_HOME=" + h.path("codex"), "HOME=" + h.path("home"), "USERPROFILE=" + h.path("home"),
		"TMPDIR=" + h.path("tmp"), "TEMP=" + h.path("tmp"), "TMP=" + h.path("tmp"), "NO_COLOR=1",
	}
	if h.address != nil {
		cmd.Env = append(cmd.Env, "CODEX_REFRESH_TOKEN_URL_OVERRIDE="+h.address.String()+"/oauth/token")
	}
	// npm's launcher finds node on PATH. The rest are what Windows, TLS and a proxy need.
	for _, name := range []string{
		"PATH", "PATHEXT", "SystemRoot", "ComSpec", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy",
	} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// Unlike Go, Codex would send a request for loopback to the proxy.
	direct := strings.TrimSuffix("localhost,127.0.0.0/8,::1,"+cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy")), ",")
	cmd.Env = append(cmd.Env, "NO_PROXY="+direct, "no_proxy="+direct)
	return cmd, nil
}

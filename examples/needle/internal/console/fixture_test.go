package console_test

import (
	"bufio"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/examples/needle/internal/cli"
	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

// program is the command, which the tests use as a person would. It is this test binary, which saves linking another.
var program string

// asProgram, in the environment, makes the test binary be the command.
const asProgram = "NEEDLE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	var err error
	if program, err = os.Executable(); err != nil {
		log.Fatal(err)
	}
	os.Setenv(asProgram, "1")
	status := testrepo.WithGoCache(m).Run()
	if chromium.stop != nil {
		chromium.stop()
	}
	os.Exit(status)
}

// markup would set a variable, and add an image, if a page took it for HTML.
const markup = `<img src=x onerror=window.pwned=1>`

// A project is a repository and its state folder.
type project struct {
	*needletest.Repo
	t     *testing.T
	state string
}

func newProject(t *testing.T) *project {
	if runtime.GOOS == "windows" {
		t.Skip("the tests stop the console with a signal")
	}
	archive, err := os.ReadFile("../../../../testdata/fetcher.txtar")
	require.NoError(t, err)
	return &project{needletest.FromTxtar(t, string(archive)), t, t.TempDir()}
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.Dir
	cmd.Env = append(cmd.Environ(), "XDG_CONFIG_HOME="+p.state, "NEEDLE_STATE="+p.state, "OPENAI_API_KEY=")
	return cmd
}

// askToRun starts a worker in another process, which asks to run a command. wait returns what the model was told.
func (p *project) askToRun(subject, command, reason string) (wait func() string) {
	_, wait = p.startAsking(subject, command, reason)
	return wait
}

func (p *project) startAsking(subject, command, reason string) (_ *os.Process, wait func() string) {
	provider := scripted.New(p.t, changetest.Call("run", "command", command, "reason", reason))
	cmd := p.command("trace", "--worker=chat", "--model=small", "--base-url="+provider.URL, "--", subject)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	require.NoError(p.t, cmd.Start())
	p.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process, func() string {
		_ = cmd.Wait() // the model finds nothing
		return strings.Join(append(provider.Results(), stderr.String()), "\n")
	}
}

func (p *project) resolve(need claim.Need) *resolver.Result {
	n := needletest.Open(p.t, p.Dir, &needle.Options{StateDir: p.state, OneShot: true})
	defer n.Close()
	return needletest.Resolve(p.t, n, need)
}

// withModel opens the project for a scripted model to prepare and verify changes in.
func (p *project) withModel(trustTests bool) (*needle.Needle, *changetest.Model) {
	model := changetest.New(p.t)
	return needletest.Open(p.t, p.Dir, &needle.Options{StateDir: p.state, Worker: model.Worker, TrustTests: trustTests}), model
}

func (p *project) read(path string) string {
	content, err := os.ReadFile(p.Path(path))
	require.NoError(p.t, err)
	return string(content)
}

// submitFlow stores the flow of --retries, and returns its ID.
func (p *project) submitFlow(note string) string {
	return p.submit("--retries",
		claim.Citation{Role: "producer", Path: "flags.go", Symbol: "parseFlags"},
		claim.Citation{Role: "carrier", Path: "config.go", Symbol: "Config", Via: "Retries"},
		claim.Citation{Role: "consumer", Path: "client.go", Symbol: "Client.Do", Via: "Retries", Note: note})
}

func (p *project) submit(subject string, flow ...claim.Citation) string {
	n := needletest.Open(p.t, p.Dir, &needle.Options{StateDir: p.state, OneShot: true})
	defer n.Close()
	result := needletest.Submit(p.t, n, claim.Proposal{Subject: claim.Subject{Name: subject}, Flow: flow})
	needletest.RequireComplete(p.t, result)
	return result.Evidence[len(result.Evidence)-1].ID
}

// A server is a running needle serve, and a client that is no browser.
type server struct {
	t *testing.T
	// origin is the link up to its last slash, which every path follows.
	link, origin, csrf string
	output             *bufio.Reader
	client             *http.Client
	stop               func()
}

func (p *project) serve(args ...string) *server {
	cmd := p.command(append([]string{"serve", "--json"}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(p.t, err)
	require.NoError(p.t, cmd.Start())
	s := &server{t: p.t, client: newClient(), stop: func() {
		if cmd.ProcessState == nil {
			assert.NoError(p.t, cmd.Process.Signal(os.Interrupt))
			assert.NoError(p.t, cmd.Wait())
			assert.Empty(p.t, stderr.String())
		}
	}}
	p.t.Cleanup(s.stop)
	s.output = bufio.NewReader(stdout)
	s.link = s.nextLink()
	s.origin, _, _ = strings.Cut(s.link, "/?")
	return s
}

func (s *server) nextLink() string {
	line, err := s.output.ReadBytes('\n')
	require.NoError(s.t, err)
	var printed struct{ URL string }
	require.NoError(s.t, json.Unmarshal(line, &printed))
	return printed.URL
}

func (s *server) root() string { return s.origin[strings.LastIndex(s.origin, "/"):] }

func (s *server) host() string { return strings.TrimSuffix(s.origin, s.root()) }

func newClient() *http.Client {
	jar, _ := cookiejar.New(nil)
	return &http.Client{Jar: jar}
}

// launch spends the link on the server's own client.
func (s *server) launch() *server {
	s.get(strings.TrimPrefix(s.link, s.origin))
	var session struct{ CSRF string }
	require.NoError(s.t, json.Unmarshal([]byte(s.get("/api/session").text), &session))
	s.csrf = session.CSRF
	return s
}

type reply struct {
	status int
	header http.Header
	text   string
}

// send takes headers as pairs of a name and a value. One with no value is left out.
func (s *server) send(method, path, body string, headers ...string) reply {
	s.t.Helper()
	request, err := http.NewRequest(method, s.origin+path, strings.NewReader(body))
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			request.Header.Del(headers[i])
		}
	}
	request.Host = request.Header.Get("Host")
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (s *server) get(path string) reply {
	s.t.Helper()
	r := s.send(http.MethodGet, path, "")
	require.Equal(s.t, http.StatusOK, r.status, r.text)
	return r
}

func (s *server) post(path string, form url.Values) reply {
	s.t.Helper()
	return s.send(http.MethodPost, path, form.Encode()+"&csrf="+s.csrf, "Content-Type", "application/x-www-form-urlencoded")
}

package console_test

import (
	"html"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/internal/needletest/scripted"
)

func TestAskFindsNewEvidenceWithoutTheModel(t *testing.T) {
	provider := scripted.New(t)
	s := newProject(t).serve("--worker=chat", "--model=small", "--base-url="+provider.URL).launch()
	assert.Contains(t, s.get("/ask?q=Client.Do").text, `<span class="tag good">location</span>`)
	assert.Empty(t, provider.Requests())
}

func TestAskGivesATestCommandThatCanBePasted(t *testing.T) {
	p := newProject(t)
	p.Write("my tool/go.mod", "module tool\n")
	p.Write("my tool/tool.go", "package tool\n\nfunc Sharpen() {}\n")
	p.Write("my tool/tool_test.go", "package tool\n\nimport \"testing\"\n\nfunc TestSharpen(t *testing.T) { Sharpen() }\n")
	page := html.UnescapeString(p.serve().launch().get("/ask?q=Sharpen").text)
	assert.Contains(t, page, `(cd 'my tool' && go test . -run '^TestSharpen$')`)
}

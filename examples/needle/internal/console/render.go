package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"encoding/json"
	"html/template"
	"net/http"
	"path/filepath"
	"strings"
)

//go:embed pages
var pages embed.FS

// templates has each page, within the layout, by name.
type templates map[string]*template.Template

// parseTemplates makes pages whose links start with root. Those for a visitor with no session have none.
func parseTemplates(root string) templates {
	layout := template.Must(template.New("layout.html").Funcs(functions(root)).ParseFS(pages, "pages/layout.html"))
	all := templates{}
	files, _ := pages.ReadDir("pages") // embedded files cannot fail to be read
	for _, file := range files {
		all[strings.TrimSuffix(file.Name(), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(pages, "pages/"+file.Name()))
	}
	return all
}

func (t templates) write(w http.ResponseWriter, status int, name string, f frame) error {
	var page bytes.Buffer
	if err := t[name].Execute(&page, f); err != nil {
		return err
	}
	send(w, status, "text/html; charset=utf-8", page.Bytes())
	return nil
}

// A frame is the data of the layout around a page.
type frame struct {
	Title string
	// Section is the first part of the path.
	Section string
	Project string
	// CSRF is empty if there is no session.
	CSRF string
	// Notice says what the form before this page did. It is shown once.
	Notice string
	Page   any
}

func (s *site) frame(r *http.Request, title string, page any) frame {
	section, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	f := frame{Title: title, Section: section, Project: filepath.Base(s.needle.Root()), CSRF: s.session.csrf, Page: page}
	if notice, ok := s.notices.LoadAndDelete(r.URL.Query().Get("done")); ok {
		f.Notice = notice.(string)
	}
	return f
}

func (s *site) show(w http.ResponseWriter, r *http.Request, name, title string, page any) error {
	return s.templates.write(w, http.StatusOK, name, s.frame(r, title, page))
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err == nil {
		send(w, status, "application/json", append(body, '\n'))
	}
	return err
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // a write fails only if the client has gone
}

// redirect leads to one of the session's pages, with a notice unless that is "".
func (s *site) redirect(w http.ResponseWriter, r *http.Request, path, notice string) error {
	if notice != "" {
		key := rand.Text()[:8]
		s.notices.Store(key, notice)
		path += "?done=" + key
	}
	http.Redirect(w, r, s.session.root+path, http.StatusSeeOther)
	return nil
}

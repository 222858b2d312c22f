package console

import (
	"bytes"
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

func parseTemplates() templates {
	layout := template.Must(template.New("layout.html").Funcs(functions()).ParseFS(pages, "pages/layout.html"))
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

// A frame is what the layout shows round a page.
type frame struct {
	Title string
	// Section is the first part of the path.
	Section string
	Project string
	// CSRF is empty if there is no session.
	CSRF string
	// Done names what the form before this page did.
	Done string
	Page any
}

func (s *site) frame(r *http.Request, title string, page any) frame {
	section, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return frame{title, section, filepath.Base(s.needle.Root()), s.session.csrf, r.URL.Query().Get("done"), page}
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
	_, _ = w.Write(body) // if the client has gone, there is nobody to tell
}

func redirect(w http.ResponseWriter, r *http.Request, path string) error {
	http.Redirect(w, r, path, http.StatusSeeOther)
	return nil
}

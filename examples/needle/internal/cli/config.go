package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
)

const trustKey = "trust-tests"

var errVariable = errors.New("variables are not expanded in this file: write the whole path, or ~ for your home folder")

func settingsFile() string { return filepath.Join(xdg.ConfigHome, "needle", "config.toml") }

// readFile sets the configurable flags from a settings file, which need not exist.
func (s *settings) readFile(file string) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the settings: %w", err)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var values map[string]any
	if err := toml.Unmarshal(data, &values); err != nil {
		return syntaxError(file, data, err)
	}
	for _, at := range keysOf(data) {
		key := at.Key()[0]
		if err := s.set(key, values[key]); err != nil {
			line, _ := at.Position()
			return fmt.Errorf("%s:%d: %s: %w", file, line, key, err)
		}
	}
	s.state = resolvePath(s.state, filepath.Dir(file))
	s.trusted = each(s.trusted, func(path string) string { return resolvePath(path, filepath.Dir(file)) })
	return nil
}

// keysOf returns each key with its line. The decoder reveals positions only
// for keys that it has no field for, so it is given no fields.
func keysOf(data []byte) []toml.DecodeError {
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&struct{}{})
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return unknown.Errors
	}
	return nil
}

func (s *settings) set(key string, value any) error {
	flag := s.configurable.Lookup(key)
	text, isText := value.(string)
	switch {
	case key == "repository":
		return errors.New("in this file it would give every repository the same name; pass --repository instead")
	case key == trustKey:
		return s.trust(value)
	case flag == nil:
		keys := []string{trustKey}
		s.configurable.VisitAll(func(flag *pflag.Flag) { keys = append(keys, flag.Name) })
		return fmt.Errorf("unknown key: use one of %s", strings.Join(slices.Sorted(slices.Values(keys)), ", "))
	case flag.Value.Type() == "uint", flag.Value.Type() == "bool":
		return valueError(flag, flag.Value.Set(fmt.Sprint(value)))
	case key == "state" && strings.HasPrefix(text, "$"):
		return errVariable
	case !isText:
		name, _ := pflag.UnquoteUsage(flag)
		return fmt.Errorf("give a string in quotes, as in %s = %q", key, name)
	default:
		return flag.Value.Set(text)
	}
}

// trust takes a list of repositories. A boolean is refused, since it would trust every repository.
func (s *settings) trust(value any) error {
	list, ok := value.([]any)
	for _, item := range list {
		path, _ := item.(string)
		if strings.HasPrefix(path, "$") {
			return errVariable
		}
		s.trusted, ok = append(s.trusted, path), ok && path != ""
	}
	if !ok {
		return fmt.Errorf(`list the root of each repository, as in %s = ["~/src/project"]`, trustKey)
	}
	return nil
}

func syntaxError(file string, data []byte, err error) error {
	at, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", file, err)
	}
	line, _ := at.Position()
	text := bytes.TrimSpace(bytes.Split(data, []byte("\n"))[line-1])
	if scheme, _, isURL := bytes.Cut(text, []byte("://")); isURL {
		text = fmt.Appendf(nil, "%s://...", scheme) // the rest may contain a password
	}
	return fmt.Errorf("%s:%d: %.80s: %s (the file is TOML in UTF-8, with text in quotes)", file, line, text, strings.TrimPrefix(at.Error(), "toml: "))
}

// resolvePath makes a path from the settings file absolute. A relative one starts at folder.
func resolvePath(path, folder string) string {
	if path = expandHome(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// expandHome replaces a leading ~, which no shell does in a settings file, in --flag=~/x, or in an MCP client's configuration.
func expandHome(path string) string {
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" {
		return filepath.Join(xdg.Home, rest)
	}
	return path
}

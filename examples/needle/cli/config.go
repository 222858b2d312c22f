package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
)

func settingsFile() string { return filepath.Join(xdg.ConfigHome, "needle", "config.toml") }

// read loads the settings file, which need not exist.
func (s *settings) read(file string) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the settings: %w", err)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&s.lasting)
	s.State = anchor(s.State, filepath.Dir(file))
	if err != nil {
		return s.explain(file, err)
	}
	return nil
}

// anchor makes a path from the file mean the same in every working folder.
func anchor(path, folder string) string {
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" {
		return filepath.Join(xdg.Home, rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// explain words a decoding error as FILE:LINE: KEY: PROBLEM.
func (s *settings) explain(file string, err error) error {
	at, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", file, err)
	}
	line, _ := at.Position()
	key, problem := strings.Join(at.Key(), "."), strings.TrimPrefix(at.Error(), "toml: ")
	_, unknown := errors.AsType[*toml.StrictMissingError](err)
	switch {
	case key == "repository":
		problem = "here it would give every repository one name; pass --repository instead"
	case unknown:
		var keys []string
		s.variables.VisitAll(func(flag *pflag.Flag) { keys = append(keys, flag.Name) })
		problem = "unknown key: use one of " + strings.Join(keys, ", ")
	case key == "":
		return fmt.Errorf("%s:%d: %s", file, line, problem)
	}
	return fmt.Errorf("%s:%d: %s: %s", file, line, key, problem)
}

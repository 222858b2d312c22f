package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
)

// credential reports whether a path, or a folder on it, has a name under which
// secrets are commonly kept. That of a folder ends in a slash. A change to it
// needs a new cacheFormat.
func credential(file string) bool {
	folders, name := path.Split(strings.ToLower(file))
	for folder := range strings.SplitSeq(folders, "/") {
		if credentialFolder(folder) || strings.HasPrefix(folder, ".env") {
			return true
		}
	}
	name = withoutBackupMarks(name)
	if template(name) {
		return false
	}
	switch name {
	case ".netrc", "_netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
		".dockercfg", ".s3cfg", ".boto", ".vault-token", ".terraformrc", "kubeconfig", ".flaskenv", ".dev.vars",
		"credentials", "credentials.json", "credentials.toml", "credentials.yaml", "credentials.yml",
		"application_default_credentials.json", "service-account.json", "service_account.json",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml":
		return true
	case "config.json":
		return path.Base(folders) == ".docker"
	}
	switch path.Ext(name) {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate", ".tfvars":
		return true
	case ".json":
		if strings.HasPrefix(name, "client_secret") || strings.HasSuffix(name, ".tfvars.json") {
			return true
		}
	case "":
		for _, key := range []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
			if strings.HasPrefix(name, key) {
				return true
			}
		}
	}
	return credentialFolder(name) || strings.HasPrefix(name, ".env")
}

func credentialFolder(name string) bool {
	switch name {
	case ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".secrets":
		return true
	}
	return false
}

// withoutBackupMarks returns the name of the file that a backup or an editor's copy was made of.
func withoutBackupMarks(name string) string {
	for {
		name = strings.Trim(name, "~#")
		switch mark := path.Ext(name); mark {
		case ".bak", ".backup", ".old", ".orig", ".save", ".swp", ".swo":
			name = strings.TrimSuffix(name, mark)
			if strings.HasPrefix(name, "..") { // Vim adds a dot
				name = name[1:]
			}
		default:
			return name
		}
	}
}

// template reports whether a name is that of a file to be copied and filled in:
// .env.example or sample.env, but not example.com.key or .env.example.local.
func template(name string) bool {
	for _, extension := range []string{".env", ".tfvars"} {
		name = strings.TrimSuffix(name, extension)
	}
	return slices.Contains([]string{"example", "sample", "template", "tmpl", "tpl", "dist"}, name[strings.LastIndexAny(name, ".-_")+1:])
}

// HasCredentials reports whether the repository tracks credential files, which the checkout lacks.
func (c *Checkout) HasCredentials() bool { return len(c.snapshot.credentials) > 0 }

// CopyCredentials adds the tracked credential files to a copy of the checkout,
// for tests that need them as fixtures. Whatever then runs in dir can print
// them, so none of its output may be shown or kept. The error is [ErrChanged]
// if one has changed in the worktree.
func (c *Checkout) CopyCredentials(ctx context.Context, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	for _, e := range c.snapshot.credentials {
		err = errors.Join(err, root.MkdirAll(path.Dir(e.Path), 0o755))
	}
	if err = errors.Join(err, root.Close()); err != nil {
		return fmt.Errorf("copy the tracked credential files: %w", err)
	}
	worktree := &Snapshot{version: &version{tree: c.snapshot.tree.worktree()}}
	return worktree.copyFiles(ctx, byFolder(c.snapshot.credentials), dir)
}

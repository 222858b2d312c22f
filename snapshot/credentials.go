package snapshot

import (
	"path"
	"strings"
)

// credentials returns the credential files and folders that are there, and are left out.
func (t *Tree) credentials() (paths []string) {
	if t.editOf != nil {
		return t.editOf.credentials()
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	t.top.each(func(f *folder) {
		for _, name := range f.leftOut {
			if credential(name) {
				paths = append(paths, name)
			}
		}
	})
	return paths
}

// credential reports whether a path, or a folder on it, has a name under which
// secrets are commonly kept. A change to it needs a new cacheFormat.
func credential(file string) bool {
	file = strings.ToLower(file)
	for name := range strings.SplitSeq(file, "/") {
		switch name {
		case ".ssh", ".aws", ".azure", ".gnupg", ".kube":
			return true
		}
		if strings.HasPrefix(name, ".env") {
			return true
		}
	}
	parent, name := path.Split(file)
	switch name {
	case ".netrc", "_netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
		".dockercfg", ".s3cfg", ".boto", ".vault-token", ".terraformrc", "kubeconfig",
		"credentials", "credentials.json", "credentials.toml", "application_default_credentials.json",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml":
		return true
	case "config.json":
		return path.Base(parent) == ".docker"
	}
	switch path.Ext(name) {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate", ".tfvars":
		return true
	case "", ".bak", ".old":
		for _, key := range []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
			if strings.HasPrefix(name, key) {
				return true
			}
		}
	}
	return false
}

package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/needle/needle/internal/worker/runner"
	"github.com/needle/needle/internal/worker/sandbox"
)

// A Diagnosis is the state of the sandbox, or of one test runner.
type Diagnosis struct {
	Name        string
	OK          bool
	Detail, Fix string
}

// Diagnose tries the sandbox and, if that works, each runner in it. The sandbox's diagnosis is first.
func (r *Runner) Diagnose(ctx context.Context) []Diagnosis {
	if err := r.probe(ctx); err != nil {
		fix := "let bwrap make user namespaces: see kernel.apparmor_restrict_unprivileged_userns, user.max_user_namespaces, or the container's seccomp profile"
		if errors.Is(err, sandbox.ErrNotInstalled) {
			fix = "install bubblewrap, as with 'apt install bubblewrap'"
		} else if errors.Is(err, sandbox.ErrUnsupported) {
			fix = "run the tests yourself, or use Needle in a Linux virtual machine"
		}
		return []Diagnosis{{Name: "sandbox", Detail: err.Error(), Fix: fix}}
	}
	runners := runner.All()
	diagnoses := make([]Diagnosis, len(runners))
	var group sync.WaitGroup
	for i, tests := range runners {
		group.Go(func() {
			version, err := r.version(ctx, tests)
			if diagnoses[i] = (Diagnosis{Name: tests.Name, OK: true, Detail: version}); err != nil {
				diagnoses[i] = Diagnosis{Name: tests.Name, Detail: err.Error(), Fix: tests.Fix}
			}
		})
	}
	group.Wait()
	return append([]Diagnosis{{Name: "sandbox", OK: true, Detail: "commands run confined, with no network"}}, diagnoses...)
}

// version asks a runner's toolchain for its version, in the sandbox.
// A copy in the worktree is only looked at, since it may not run without approval.
func (r *Runner) version(ctx context.Context, tests runner.Runner) (string, error) {
	if tests.InProject != nil && r.opts.Root != "" {
		if place := tests.InProject(r.opts.Root); place != "" {
			return "installed in " + place, nil
		}
	}
	if tests.Version == nil {
		return "", errors.New("it is not installed at the root of this project")
	}
	folder, err := os.MkdirTemp("", "needle-doctor")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	st, err := r.newStage(filepath.Join(folder, "stage"))
	if err != nil {
		return "", err
	}
	st.Bare = true
	if err := st.equip(ctx, tests); err != nil {
		return "", err
	}
	exit := st.run(ctx, tests.Version, inspectionTimeout, maxText)
	said := runner.Complaint(exit.stdout, exit.stderr)
	if exit.stopped == nil && exit.status != 0 {
		return "", errors.New(said)
	}
	return said, exit.stopped
}

//go:build unix

package proctree

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

//go:embed keeper.sh
var keeperScript string

// start puts cmd in the process group of a keeper. A group whose leader is
// alive cannot lose its number, so no unrelated process is ever signalled.
func start(cmd *exec.Cmd) (end func() error, err error) {
	mark := "NEEDLE_TREE_" + rand.Text() + "=1"
	keeper := exec.Command("/bin/sh", "-c", keeperScript, "needle-keeper", mark)
	var survivors strings.Builder
	keeper.Dir, keeper.Stdout = "/", &survivors
	keeper.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "LC_ALL=C"}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := keeper.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := keeper.Start(); err != nil {
		return nil, err
	}
	end = func() error {
		_ = stdin.Close()
		_ = keeper.Wait() // it ends by its own signal
		if survivors.Len() > 0 {
			return errors.New(strings.TrimSpace(survivors.String()))
		}
		return nil
	}
	cmd.Env = append(cmd.Environ(), mark)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, keeper.Process.Pid
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, end())
	}
	return end, nil
}

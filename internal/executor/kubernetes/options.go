package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/batch"
)

// Options are the user's choices. A zero one is left to the pod template, and then to a default.
type Options struct {
	Image, Namespace, ServiceAccount string
	// Template names the file with the pod template, and Binary the mrstream that pods run.
	Template, Binary string
	// Throttle is the most pods that run at once.
	Throttle int
	// ScriptMemory is the bytes that a task's scripts need, and CPUs the processors that a pod asks for.
	ScriptMemory int64
	CPUs         float64

	// Load reads these.
	template template
	program  program
}

// Traits and Open make Options an [executor.Factory].
func (o Options) Traits() executor.Traits {
	traits := batch.Traits()
	traits.NoSharedDisk, traits.Image = true, o.Image
	return traits
}

// Open does not run kubectl yet, so it works on any machine.
func (o Options) Open(config executor.Config) executor.Executor {
	return batch.New("Kubernetes", newCluster(o, config, runKubectl), o.Traits(), config)
}

var objectName = regexp.MustCompile(`^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$`)

func checkName(flag, name string) error {
	if objectName.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%s %q is no name in Kubernetes, which takes lower-case letters, digits and dashes", flag, name)
}

// Load reads the files that the options name, and reports what is wrong before anything is
// touched. Without it, the executor can only recover an earlier job.
func (o *Options) Load() (err error) {
	if err := cmp.Or(checkName("--namespace", o.Namespace), checkName("--service-account", o.ServiceAccount)); err != nil {
		return err
	}
	if strings.ContainsAny(o.Image, " \t\r\n") || strings.Contains(o.Image, "://") {
		return fmt.Errorf("--image %q is no image's name; write it as for docker pull, such as python:3.13-slim", o.Image)
	}
	if o.CPUs != 0 && !(o.CPUs >= 0.001 && o.CPUs <= 1e6) {
		return errors.New("--task-cpus takes a number of processors from 0.001 up")
	}
	if o.template, err = readTemplate(o.Template); err != nil {
		return fmt.Errorf("cannot use the pod template %s: %w", o.Template, err)
	}
	if o.Image == "" {
		o.Image, _ = o.template.container["image"].(string)
	}
	if o.Image == "" {
		return errors.New("--executor kubernetes needs --image, an image that can run the scripts, such as python:3.13-slim")
	}
	if o.program, err = findProgram(o.Binary, runtime.GOOS); err != nil {
		return err
	}
	if wanted := o.template.architecture(); wanted != "" && wanted != o.program.architecture {
		return fmt.Errorf("the pod template %s asks for %s nodes, and %s", o.Template, wanted, o.program.mismatch())
	}
	if _, err := exec.LookPath("kubectl"); err != nil {
		return errors.New("--executor kubernetes needs kubectl, which is not on PATH; install it, and see that kubectl get jobs works")
	}
	return nil
}

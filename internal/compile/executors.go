package compile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/engine/plan"
	"github.com/mrstream/mrstream/internal/executor"
	"github.com/mrstream/mrstream/internal/executor/kubernetes"
	"github.com/mrstream/mrstream/internal/executor/slurm"
	"github.com/mrstream/mrstream/internal/memory"
)

// A Cluster is a batch system that --executor can name.
type Cluster struct {
	// New checks the job's options for it.
	New func(Job) (executor.Factory, error)
	// Earlier has no options. It only recovers what an earlier run of a job has left there.
	Earlier executor.Factory
}

// Clusters has each by its name.
var Clusters = map[string]Cluster{
	"slurm":      {Job.slurm, slurm.Options{}},
	"kubernetes": {Job.kubernetes, kubernetes.Options{}},
}

func (j Job) slurm() (executor.Factory, error) {
	options := slurm.Options{Throttle: j.Jobs, ScriptMemory: j.TaskMemory, Sbatch: j.Sbatch}
	return options, options.Check()
}

func (j Job) kubernetes() (executor.Factory, error) {
	options := kubernetes.Options{
		Image: j.Image, Namespace: j.Namespace, ServiceAccount: j.ServiceAccount, Template: j.PodTemplate, Binary: j.LinuxBinary,
		Throttle: j.Jobs, ScriptMemory: j.TaskMemory, CPUs: j.TaskCPUs,
	}
	err := options.Load()
	return options, err
}

// OnThisMachine returns the job without its cluster.
func (j Job) OnThisMachine() Job {
	j.Executor, j.Sbatch, j.TaskCPUs = "", nil, 0
	j.Image, j.Namespace, j.ServiceAccount, j.PodTemplate, j.LinuxBinary = "", "", "", "", ""
	return j
}

func (j Job) compileExecutor(job *engine.Job) (err error) {
	for _, name := range slices.Sorted(maps.Keys(Clusters)) {
		if name != j.Executor {
			job.OtherClusters = append(job.OtherClusters, Clusters[name].Earlier)
		}
	}
	cluster, isCluster := Clusters[j.Executor]
	switch {
	case len(j.Sbatch) > 0 && j.Executor != "slurm":
		return errors.New("--sbatch and the --slurm-* flags need --executor slurm")
	case (cmp.Or(j.Image, j.Namespace, j.ServiceAccount, j.PodTemplate, j.LinuxBinary) != "" || j.TaskCPUs != 0) && j.Executor != "kubernetes":
		return errors.New("--image, --namespace, --service-account, --task-cpus, --pod-template and --linux-binary need --executor kubernetes")
	case isCluster:
		job.Budget = plan.Budget{Jobs: 1, OfOneTask: true, Memory: cmp.Or(j.Memory, defaultTaskMemory), OpenFiles: nodeOpenFiles}
		job.Executor, err = cluster.New(j)
		return err
	case j.Executor == "" || j.Executor == "local":
		job.Executor = executor.LocalFactory{}
		j.fitScripts(job, memory.Physical())
		return nil
	}
	return fmt.Errorf("--executor %s is not one of local, slurm, kubernetes", j.Executor)
}

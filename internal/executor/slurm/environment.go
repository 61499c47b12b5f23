package slurm

import (
	"os"
	"regexp"
	"slices"
)

// meddling matches the variables that would filter a list, make a command wait or ask, or
// send sbatch alone to another cluster. Those of memory clash with the job's own in srun.
var meddling = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SINFO_|SLURM_MEM_PER_|SBATCH_(WAIT|CLUSTERS|GET_USER_ENV|INPUT)=)`)

// ofAllocation matches what Slurm sets inside a job. A new job gets only some of these anew,
// and srun would take the others for its options.
var ofAllocation = regexp.MustCompile(`^(SLURMD_|PMIX?_|SRUN_DEBUG=|SLURM_(` +
	`JOB|STEP|ARRAY_|HET_|PACK_|NODE|NNODES|TASK|NTASKS|NPROCS|PROCID|LOCALID|GTIDS|CPU|GPU|MEM_|TRES_|THREADS_PER_|SHARDS_|` +
	`DIST|OVERCOMMIT|OVERLAP|EXACT|EXPORT_ENV|OPEN_MODE|RESTART_COUNT|SRUN_|LAUNCH_|PTY_|PMI|TOPOLOGY_|WORKING_CLUSTER|UMASK))`)

// environment is what Slurm's commands get, and through sbatch the tasks.
func environment() []string {
	inAllocation := os.Getenv("SLURM_JOB_ID") != ""
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return meddling.MatchString(setting) || inAllocation && ofAllocation.MatchString(setting)
	})
}

package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

var configSetting = regexp.MustCompile(`(?m)(^MaxArraySize|^MaxJobCount|^MaxMemPerNode|max_array_tasks) *= *(\d+)`)

func (c *cluster) Limits(ctx context.Context) (batch.Limits, error) {
	config, err := c.slurm(ctx, nil, "scontrol", "show", "config")
	if err != nil {
		return batch.Limits{}, fmt.Errorf("cannot reach Slurm: %w", err)
	}
	settings := map[string]int{"MaxArraySize": 1001, "MaxJobCount": 10000, "max_array_tasks": 1 << 30}
	for _, match := range configSetting.FindAllStringSubmatch(config, -1) {
		settings[match[1]], _ = strconv.Atoi(match[2]) // The pattern admits only digits.
	}
	limits := batch.Limits{
		ArraySize: min(settings["MaxArraySize"], settings["max_array_tasks"]), Queued: max(1, settings["MaxJobCount"]/2),
		Slots: c.options.Throttle, Throttle: c.options.Throttle,
	}
	if limits.ArraySize == 0 {
		return limits, errors.New("this cluster allows no job arrays (MaxArraySize is 0), which mrstream needs")
	}
	partition := c.options.partition()
	for field := range strings.FieldsSeq(c.slurm.sinfo(ctx, partition, "--exact", "--format=%m")) {
		mebibytes, _ := strconv.Atoi(field) // Other text counts as 0.
		c.nodeMemory = max(c.nodeMemory, int64(min(mebibytes, cmp.Or(settings["MaxMemPerNode"], mebibytes)))<<20)
	}
	if limits.Slots == 0 {
		var busy, idle int
		_, _ = fmt.Sscanf(c.slurm.sinfo(ctx, partition, "--format=%C"), "%d/%d", &busy, &idle) // Both stay 0.
		perTask, _ := strconv.Atoi(c.options.value(option{"cpus-per-task", "c"}, ""))          // A bad one is for sbatch to refuse.
		limits.Slots = max(1, cmp.Or(busy+idle, 256)/max(1, perTask))                          // The guess errs toward small batches.
	}
	return limits, nil
}

// Nodes lists those of the job's partition that are up.
func (c *cluster) Nodes(ctx context.Context) (map[string][]string, error) {
	nodes := map[string][]string{}
	listing := c.slurm.sinfo(ctx, c.options.partition(), "--Node", "--responding", "--states=idle,mixed,allocated,completing", "--format=%N %n %o %P %T")
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) != 5 || strings.HasPrefix(fields[4], "drain") {
			continue
		}
		// sinfo marks the partition that a job gets if it names none.
		if c.options.partition() != "" || strings.HasSuffix(fields[3], "*") {
			nodes[fields[0]] = fields[1:3]
		}
	}
	return nodes, nil
}

func (o Options) partition() string { return o.value(option{"partition", "p"}, "SBATCH_PARTITION") }

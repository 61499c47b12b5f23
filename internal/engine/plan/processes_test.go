package plan

import (
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/task"
)

func TestFewerTasksRunUnderAProcessLimit(t *testing.T) {
	budget := Budget{Jobs: 16, JobsGiven: true, Memory: 1 << 30, OpenFiles: 1024, Processes: 40}
	d := budget.divide(&task.Step{}, load{tasks: 100})
	if d.Slots != 3 || !strings.Contains(d.Shortfall, "ulimit -u 144") {
		t.Errorf("%d at once: %q", d.Slots, d.Shortfall)
	}
}

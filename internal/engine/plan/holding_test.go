package plan

import (
	"math/rand/v2"
	"testing"

	"github.com/mrstream/mrstream/internal/shuffle"
	"github.com/mrstream/mrstream/internal/task"
)

func TestTasksAndHeldRunsShareTheBudget(t *testing.T) {
	random, holds := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		step := &task.Step{Shuffle: &shuffle.Spec{Partitions: 1 + random.IntN(20)}}
		budget := Budget{Jobs: 1 + random.IntN(20), Memory: 8<<20 + random.Int64N(1<<30), OpenFiles: 1024}
		whole, ample := budget.Reduces(step, nil, 0), random.Int64N(200<<20)
		surplus := whole.Surplus(step, true, ample)
		held := random.Int64N(surplus + 1)
		share := whole.Less(held).Share.Memory
		if held+share*int64(whole.Slots) > budget.Memory || surplus > budget.Memory*3/4 || share < min(whole.Share.Memory, step.LeastMemory(true)+ample) {
			t.Fatalf("%+v: %d bytes are held of a surplus of %d, and %d tasks get %d each, with %d ample", budget, held, surplus, whole.Slots, share, ample)
		}
		if held > 0 {
			holds++
		}
	}
	if holds < 300 {
		t.Errorf("only %d budgets held anything", holds)
	}
}

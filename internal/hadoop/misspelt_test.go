package hadoop

import "testing"

func TestNearestProperty(t *testing.T) {
	for typed, want := range map[string]string{
		"mapreduce.job.reducers":    "mapreduce.job.reduces",
		"mapreduce.job.reduce":      "mapreduce.job.reduces",
		"mapredcue.job.reduces":     "mapreduce.job.reduces",
		"mapred.reduce.taks":        "mapred.reduce.tasks",
		"mapreduce.task.time.out":   "mapreduce.task.timeout",
		"mapreduce.job.queue.name":  "mapred.job.queue.name",
		"mapreduce.task.io.sort.gb": "",
		"mapreduce.job.tags":        "",
		"mapreduce.job.mode":        "",
		"mapred.job.date":           "",
		"stream.tmp.input":          "",
		"stream.my.output":          "",
		"my.sort.factor":            "",
	} {
		if got := nearestProperty(typed); got != want {
			t.Errorf("%s suggests %q, want %q", typed, got, want)
		}
	}
}

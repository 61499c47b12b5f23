package streaming_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/mrstream/mrstream/streaming"
)

func ExampleRun() {
	job := streaming.Job{Steps: []streaming.Step{{
		Mapper:  `tr ' ' '\n'`,
		Reducer: `uniq -c | awk '{print $2, $1}'`,
	}}}
	result, err := streaming.Run(context.Background(), job, streaming.Options{
		Stdin: strings.NewReader("the mill\nthe harbour\n"),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.RecordsIn, "records in,", result.RecordsOut, "out")
	// Output:
	// harbour 1
	// mill 1
	// the 2
	// 2 records in, 3 out
}

func ExampleRun_jsonLines() {
	job := streaming.Job{
		Inputs: []string{"../examples/fields/events.jsonl"},
		Steps: []streaming.Step{
			{Key: ".page", Reducer: "@count,sum:.bytes"},
			{Sort: "bytes_sum:r", Reducer: "@top:2"},
		},
	}
	_, err := streaming.Run(context.Background(), job, streaming.Options{})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"page":"/boats","count":2,"bytes_sum":2048}
	// {"page":"/home","count":2,"bytes_sum":1024}
}

func ExampleOptions() {
	job := streaming.Job{Steps: []streaming.Step{{
		Mapper: `awk 'NF {print; next} {print "reporter:counter:Lines,blank,1\nline " NR " is blank" >"/dev/stderr"}'`,
	}}}
	var output strings.Builder
	result, err := streaming.Run(context.Background(), job, streaming.Options{
		Stdin:   strings.NewReader("mill\n\nharbour\n"),
		Stdout:  &output,
		Message: func(m streaming.Message) { fmt.Printf("[%s] %s\n", m.Task, m.Text) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q %+v\n", output.String(), result.Counters)
	// Output:
	// [map 1] line 2 is blank
	// "mill\nharbour\n" [{Group:Lines Name:blank Value:1}]
}

func ExampleTaskError() {
	job := streaming.Job{
		Inputs: []string{"../examples/data/mill.txt"},
		Steps:  []streaming.Step{{Reducer: "echo no database >&2; exit 3"}},
	}
	result, err := streaming.Run(context.Background(), job, streaming.Options{})
	defer os.RemoveAll(result.WorkFolder) // It is kept for mrstream replay.
	failed, ok := errors.AsType[*streaming.TaskError](err)
	if ok && failed.Exit != nil {
		fmt.Println(failed.Task, "on", failed.Input)
		fmt.Println(failed.Exit.Status, failed.Exit.Stderr)
	}
	// Output:
	// reduce task 1 of 1 on partition 0
	// 3 [no database]
}

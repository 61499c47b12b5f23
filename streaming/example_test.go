package streaming_test

import (
	"context"
	"fmt"
	"log"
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

package cli

import (
	"regexp"

	"github.com/mrstream/mrstream/internal/hadoop"
)

type hadoopOption struct{ Name, Value, Usage string }

func hadoopOptions() (options []hadoopOption) {
	for _, m := range regexp.MustCompile(`(?m)^  -(\w+) (\S*) +(.*)$`).FindAllStringSubmatch(hadoop.Usage(), -1) {
		options = append(options, hadoopOption{m[1], m[2], m[3]})
	}
	return options
}

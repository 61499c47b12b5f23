package hadoop

import (
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/hadoop/glob"
)

func FuzzArguments(f *testing.F) {
	f.Add("-D\na=1\n-Db=2\n-files\nin#x\n-input\nin\n-output\nout\n-mapper\nx 'b c\n-reducer\naggregate")
	f.Add("streamjob\n-input\n{in,[!b]*}\n-output\nout\n-io\nrawbytes\n-inputreader\nStreamXmlRecordReader,begin=a,end=b\n-mapper\ncat")
	f.Add("-Dmapred.text.key.partitioner.options=-k1,2\n-input\nin\n-output\no\n-partitioner\n" + keyFieldPartitioner)
	f.Fuzz(func(t *testing.T, lines string) {
		if strings.ContainsAny(lines, "/$") || strings.Contains(lines, "..") {
			t.Skip("it may name files outside the test's folder")
		}
		inFolder(t)
		c, err := Parse(t.Context(), TrimLauncher(strings.Split(lines, "\n")))
		if err != nil {
			return
		}
		if d := c.shape; d.Splitting.Size < 1 && d.Splitting.Lines < 1 || d.Shuffle != nil && d.Shuffle.Partitions < 1 || c.Job.Attempts < 1 {
			t.Errorf("accepted, as\n%s", describe(c))
		}
	})
}

func FuzzSplitCommand(f *testing.F) {
	f.Add(`awk -F',' "{print $1}" ''`)
	f.Fuzz(func(t *testing.T, command string) {
		words, _ := splitCommand(command)
		bare := strings.NewReplacer(" ", "", "'", "", `"`, "").Replace
		if slices.Contains(words, "") || bare(strings.Join(words, "")) != bare(command) {
			t.Errorf("got %q", words)
		}
	})
}

func FuzzBraces(f *testing.F) {
	f.Add(`a{b,{c,d}e}\{,f}`)
	f.Fuzz(func(t *testing.T, pattern string) {
		if pieces := glob.SplitList(pattern); strings.Join(pieces, ",") != pattern {
			t.Errorf("cut into %q", pieces)
		}
		if strings.Count(pattern, ",") > 16 {
			return
		}
		patterns, _ := glob.ExpandBraces(pattern)
		for _, plain := range patterns {
			if again, err := glob.ExpandBraces(plain); err != nil || !slices.Equal(again, []string{plain}) {
				t.Errorf("%q still expands, to %q, %v", plain, again, err)
			}
		}
	})
}

func FuzzConfiguration(f *testing.F) {
	f.Add(`<configuration><property><name>a</name><value>${b}${b}</value></property><property name="b" value="${a}"/></configuration>`)
	f.Fuzz(func(t *testing.T, content string) {
		inFolder(t)
		writeFile(t, "conf.xml", content)
		b := builder{settings: map[string]string{}}
		if b.readConfiguration("conf.xml", map[string]bool{}) != nil {
			return
		}
		for name, value := range b.settings {
			if name == "" || value == "" || len(b.expand(value)) > len(value)+maxExpansion {
				t.Errorf("%q is set to %q", name, value)
			}
		}
	})
}

package format

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
)

// splitHeader returns the lines of a file's header and those below it.
func splitHeader(o Options, content string) (header, lines []pair) {
	lines, _ = textModel(Options{}, content)
	pattern, n := regexp.MustCompile(o.Multiline.Header), 0
	for i := 0; o.Multiline.Header != "" && i < len(lines); i++ {
		if matchesTop(pattern, lines[i][1]) {
			header, n = append(header, lines[i]), i+1
		} else if strings.TrimSpace(lines[i][1]) != "" {
			break
		}
	}
	return header, lines[n:]
}

func matchesTop(pattern *regexp.Regexp, line string) bool {
	return pattern.MatchString(line[:min(len(line), record.PatternSight)])
}

func multilineModel(o Options, content string) (records []pair, fails bool) {
	header, lines := splitHeader(o, content)
	if len(header) > 0 && !strings.Contains(content, "\n") && strings.Count(content, "\r") > 1 {
		return nil, true
	}
	start := regexp.MustCompile(o.Multiline.Start)
	for i, line := range lines {
		if i%max(o.Multiline.Lines, 1) == 0 && (i == 0 || matchesTop(start, line[1])) {
			records = append(records, line)
		} else {
			records[len(records)-1][1] += "\n" + line[1]
		}
	}
	return records, false
}

func joined(records []pair) (lines string) {
	for _, r := range records {
		lines += r[1] + "\n"
	}
	return lines
}

// expectCuts requires that every mapper reads the header and then whole records, and that all read each once.
func (s *sample) expectCuts(size int64, header string, records []string) {
	s.t.Helper()
	for name, way := range s.ways() {
		inputs, err := s.inputs(way(size))
		rest := records
		for _, input := range inputs {
			body, ok := strings.CutPrefix(input, header)
			for ok && body != "" && len(rest) > 0 {
				body, ok = strings.CutPrefix(body, rest[0])
				rest = rest[1:]
			}
			if !ok || body != "" {
				err = fmt.Errorf("a mapper reads %.200q", input)
			}
		}
		if err != nil || len(rest) > 0 {
			s.t.Fatalf("%s by %d of %.300q with %+v: %v; %d records are unread", name, size, s.content, s.Multiline, err, len(rest))
		}
	}
}

func TestEveryMapperGetsTheHeaderAndWholeRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, m := range []Multiline{{Header: "^#"}, {Header: "^#|^$", Start: "^a"}, {Header: "^#", Lines: 2}} {
		s := newSample(t, Options{Multiline: m}, "in", nil)
		for range 60 {
			content := randomText(random, 1, record.ByteOrderMark) + randomText(random, 4, "#\n", "#a\r\n", "#", "\n") + randomText(random, 20, recordPieces...)
			s.set(compress(t, []string{"none", "none", "gzip"}[random.IntN(3)], []byte(content)))
			header, _ := splitHeader(s.Options, content)
			want, _ := multilineModel(s.Options, content)
			var records []string
			for _, r := range want {
				records = append(records, r[1]+"\n")
			}
			s.expectCuts(1+random.Int64N(9), joined(header), records)
		}
	}
}

func wrapped(line string, width int) (lines string) {
	for len(line) > width {
		lines, line = lines+line[:width]+"\n", line[width:]
	}
	return lines + line + "\n"
}

// randomRead has qualities that often start like a title or like the line before them.
func randomRead(random *rand.Rand, least, width int) string {
	title := randomText(random, 3, "r", "@", "+", " ")
	bases := strings.Repeat("A", least) + randomText(random, 8, "A", "C", "n")
	var qualities string
	for range len(bases) {
		qualities += string("@@++>A"[random.IntN(6)])
	}
	return "@" + title + "\n" + wrapped(bases, width) + "+" + title[:len(title)*random.IntN(2)] + "\n" + wrapped(qualities, width)
}

func TestSequencesAreCutBetweenRecords(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) string{
		"in.fastq":   func(random *rand.Rand) string { return randomRead(random, 0, 100) },
		"wrapped.FQ": func(random *rand.Rand) string { return randomRead(random, 4, 3) },
		"in.fa":      func(random *rand.Rand) string { return ">s\n" + randomText(random, 4, "AC\n", "\n", "G>\n", ";\n") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(9, 10))
			s := newSample(t, Options{}, name, nil)
			s.pipeName = name
			for range 60 {
				var records []string
				for range 1 + random.IntN(6) {
					records = append(records, draw(random)+randomText(random, 1, "", "", "", "\n"))
				}
				content := strings.Join(records, "")
				if !strings.HasSuffix(content, "\n\n") && random.IntN(2) == 0 {
					content = strings.TrimSuffix(content, "\n")
				}
				content = randomText(random, 1, record.ByteOrderMark) + strings.ReplaceAll(content, "\n", []string{"\n", "\r\n"}[random.IntN(2)])
				s.set(compress(t, []string{"none", "none", "none", "gzip", "bzip2"}[random.IntN(5)], []byte(content)))
				size := 1 + random.Int64N(30)
				s.expectCuts(size, "", records)
				lines, _ := textModel(Options{}, content)
				s.expect(size, lines, false)
			}
		})
	}
}

func TestPlainFilesAreCutWithoutAScan(t *testing.T) {
	long := strings.Repeat("A", 3*record.PatternSight)
	for _, c := range []struct {
		name, record string
		multiline    Multiline
	}{
		{"in.fq", "@r\n" + long + "\n+\n@" + long[1:] + "\n", Multiline{}},
		{"in.fasta", ">s\n" + long + "\nAC\n", Multiline{}},
		{"in.log", "E" + long + "\n at\n", Multiline{Start: "^E"}},
	} {
		s := newSample(t, Options{Multiline: c.multiline}, c.name, []byte(strings.Repeat(c.record, 4)))
		splits, err := s.split(int64(len(c.record)) - 1)
		if err != nil || splits[0].Exact {
			t.Fatalf("%s was scanned, or failed with %v", c.name, err)
		}
		got, err := s.inputs(splits, nil)
		if err != nil || !slices.Equal(got[:2], []string{c.record, c.record}) || strings.Join(got, "") != string(s.content) {
			t.Errorf("%s: got %.20q, %v", c.name, got, err)
		}
	}
}

func TestLimitsGoByRecordsOnlyWithAFlag(t *testing.T) {
	content := []byte(strings.Repeat(">s\n"+strings.Repeat("ACGT\n", 50), 2))
	s := newSample(t, Options{}, "in.fa", content)
	s.Limits.Max, s.pipeName = 20, "in.fa"
	s.expectCuts(30, "", []string{string(content[:253]), string(content[253:])})
	s.Multiline.Start = "^>"
	s.expectError(30, "no further line matches --record-start", "--max-record")
}

func TestBadHeaders(t *testing.T) {
	s := newSample(t, Options{Multiline: Multiline{Header: "^#"}}, "in", []byte("#h\ra\rb\r"))
	s.expectError(3, "CRs and no LF")
	s.set([]byte("#h\n#" + strings.Repeat("h", record.MaxHeader) + "\na\n"))
	s.expectError(record.MaxHeader/2, "line 2: the lines that --header-match matches are longer than")
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct {
		name, head string
		want       Layout
	}{
		{"a.fastq.gz", "@r\nAC", FASTQ},
		{"a.FQ.BGZ", "\n@r\r\nAC\r\n+\r\n@@\r\n", FASTQ},
		{"a.fq", "@r \nAC \n+ \n@@ \n", FASTQ},
		{"a.fa", "; old\n>s\nAC\n", FASTA},
		{"a.fq", "@ann hello\n@bob hi there\n", ""},
		{"a.fa", "plain words\n>s\n", ""},
		{"a.fq", ">s\nACGTACGTACGTAC\n", unnamedFASTA},
		{"-", "@r\nACGTACGTACGT\n+\n", unnamedFASTQ},
		{"mail", "> you wrote\nand I answer\n", ""},
		{"a", "##fileformat=VCFv4.2\n", vcf},
		{"a", "@HD\tVN:1.6\n", sam},
		{"a", "WARC/1.0\r\n", warc},
		{"a", "[\n {\"a\": 1},\n {\"a", oneArray},
		{"a", " [1,\n2]\n", oneArray},
		{"a.json", `[{"a":1},{"a`, oneArray},
		{"a.jsonl", `[{"a":1},{"a`, ""},
		{"a.json", "[1]\n[2]\n", ""},
		{"a.log", "[2026-01-01] up\n", ""},
	} {
		if got := layoutOf(c.name, []byte(c.head)); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.name, c.head, got, c.want)
		}
	}
}

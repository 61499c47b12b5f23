package format

import (
	"slices"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/format/record"
)

func TestCSVSigns(t *testing.T) {
	repeat := strings.Repeat
	for content, want := range map[string]CSVSign{
		"id,name\n1,a\n": HasHeader,
		record.ByteOrderMark + "q1;q2\r\n1,5;2\r\n":                       HasHeader,
		"day\tn\n2020-01-01\tNA\n2020-01-02\t3\n":                         HasHeader,
		"name,city\nAl,Rome\nBo,Oslo\nCy,Lima\n":                          HasHeader,
		"name,city\n" + repeat("al,rome\nbo,oslo\n", 9):                   HasHeader,
		repeat("name,", 2000) + "\n" + repeat(repeat("1,", 2000)+"\n", 3): HasHeader,
		"1,\"a\nb\"\n2,c\n":                                               HasQuotedLines,
		"1,\"a \"\"b\"\"\r\n\"\"\"\r\n2,c\r\n":                            HasQuotedLines,
		"# note\n#id\tn\n1\t2\n3\t4\n":                                    HasHeader,
		"# note\nid\tn\n1\t2\n3\t4\n":                                     HasHeader,

		"# note\n1\t2\n3\t4\n5\t6\n": "", "# a, b\n#\n1\t2\n3\t4\n5\t6\n": "", "# note\n1\n2\n3\n": "", "# a\n# b\n": "",
		"": "", "id,name\n": "", "a\t1\nb\t2\n": "", "NA,x\n1,y\n2,z\n": "", "k1\tv1\nk2\tv2\nk3\tv3\nk4\tv4\n": "",
		"al,rome\nbo,oslo\ncy,lima\ndi,bern\n":    "",
		"a\t1\n" + repeat("b\t2\n", 2000):         "",
		"1,\"a,b\"\n2,\"c\"\"\"\n":                "",
		"1\t5\" disk\n2\t3\"\n":                   "",
		"1\t\"so he said\n2\t\"and she\n3\tend\n": "",
	} {
		s := newSample(t, Options{}, "in.csv", []byte(content))
		if file, err := s.Probe(s.path); err != nil || file.CSVSign != want {
			t.Errorf("%.60q: got %q, %v; want %q", content, file.CSVSign, err, want)
		}
		var quotes quoteWatch
		for piece := range slices.Chunk([]byte(content), 1) {
			quotes.scan(piece)
		}
		if quotes.found != (want == HasQuotedLines) {
			t.Errorf("%.60q byte by byte: got %v", content, quotes.found)
		}
	}
}

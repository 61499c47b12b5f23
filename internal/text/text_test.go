package text

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestParseSize(t *testing.T) {
	for s, want := range map[string]int64{
		"1": 1, "512b": 512, "64M": 1 << 26, "64MiB": 1 << 26, "64 mb": 1 << 26, "1.5G": 3 << 29, "2T": 2 << 40,
		"": 0, "0": 0, "-1": 0, "1,5G": 0, "1e3": 0, "M": 0, "64X": 0, "9999999T": 0,
	} {
		if got, err := ParseSize(s); got != want || (err == nil) != (want > 0) {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", s, got, err, want)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5GiB")
	f.Add("4096")
	f.Fuzz(func(t *testing.T, s string) {
		size, err := ParseSize(s)
		if err != nil || size > 1<<52 {
			return
		}
		if again, _ := ParseSize(strconv.FormatInt(size, 10)); size < 1 || again != size {
			t.Fatalf("%d reads back as %d", size, again)
		}
		if advised, _ := ParseSize(SizeFlag(size)); advised < size {
			t.Fatalf("%s is less than %d", SizeFlag(size), size)
		}
	})
}

func FuzzPrintable(f *testing.F) {
	f.Add("\x1b[2J\u009b\xff\r\n\u202e")
	f.Add("café\t1")
	f.Fuzz(func(t *testing.T, s string) {
		got := Printable(s)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) || Printable(got) != got {
			t.Fatalf("%q is not safe to show", got)
		}
		if utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }) && got != s {
			t.Fatalf("harmless text became %q", got)
		}
	})
}

func TestShellWordSurvivesAShell(t *testing.T) {
	for _, word := range []string{".out.work", "my out", "it's", "$HOME `x` \\ *", "~", ""} {
		if got, err := exec.Command("sh", "-c", "printf '<%s>' "+ShellWord(word)).Output(); err != nil || string(got) != "<"+word+">" {
			t.Errorf("%q came out as %q, error %v", word, got, err)
		}
	}
}

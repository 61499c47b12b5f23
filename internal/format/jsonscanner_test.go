package format

import (
	"encoding/json"
	"testing"
)

func TestJSONNumbersAreThoseOfTheStandard(t *testing.T) {
	var try func(word string)
	try = func(word string) {
		if got, want := isJSONNumber([]byte(word)), json.Valid([]byte(word)); got != want {
			t.Fatalf("%q: got %v, want %v", word, got, want)
		}
		if len(word) == 6 {
			return
		}
		for _, c := range "01-+.eEx" {
			try(word + string(c))
		}
	}
	try("")
}

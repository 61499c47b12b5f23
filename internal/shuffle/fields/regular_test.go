package fields

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestRegularRowsAreCutAsOthersAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	plain := func() string { return strings.Repeat("x", random.IntN(1+random.IntN(70))) }
	regular := 0
	for range 20_000 {
		columns, isRegular := 1+random.IntN(7), true
		spec := Spec{Syntax: CSV}
		for number := range columns {
			spec.Add(Ref{Number: columns - number})
		}
		picker, err := NewPicker(spec, NewHeader([]byte(strings.Repeat("h;", columns-1)+"h\n"), ";", nil))
		if err != nil {
			t.Fatal(err)
		}
		cells := make([]string, max(1, columns+[]int{0, 0, 0, 0, 0, 0, -1, 1}[random.IntN(8)]))
		for i := range cells {
			cells[i] = []string{plain(), `"` + plain() + `"`, `"` + plain() + ";" + plain() + `"`}[random.IntN(3)]
			if at := random.IntN(len(cells[i]) + 1); random.IntN(12) == 0 {
				cells[i], isRegular = cells[i][:at]+[]string{`"`, `""`, " "}[random.IntN(3)]+cells[i][at:], false
			}
		}
		text := strings.Join(cells, ";")
		row := []byte(text + strings.Repeat(`";`, chunkSize))[:len(text)]
		if !picker.loadRegularRow(row) {
			if isRegular && len(cells) == columns {
				t.Fatalf("%s is taken for irregular", row)
			}
			continue
		}
		regular++
		got := append([]Value{}, picker.Values...)
		if err := picker.loadRow(row); err != nil || !reflect.DeepEqual(got, picker.Values) {
			t.Fatalf("%s is cut into %+v, and cell by cell into %+v; %v", row, got, picker.Values, err)
		}
	}
	if regular < 5000 {
		t.Errorf("only %d rows were regular", regular)
	}
}

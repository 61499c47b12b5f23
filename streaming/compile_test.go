package streaming

import (
	"reflect"
	"testing"

	"github.com/mrstream/mrstream/internal/compile"
	"github.com/mrstream/mrstream/internal/engine"
)

func fieldsOf(t reflect.Type) any {
	switch t.Kind() {
	case reflect.Slice:
		return []any{fieldsOf(t.Elem())}
	case reflect.Struct:
		fields := map[string]any{}
		for field := range t.Fields() {
			fields[field.Name] = fieldsOf(field.Type)
		}
		return fields
	}
	return t.String()
}

func TestJobAndItsMirrorHaveTheSameFields(t *testing.T) {
	public, mirror := fieldsOf(reflect.TypeFor[Job]()), fieldsOf(reflect.TypeFor[compile.Job]())
	if !reflect.DeepEqual(public, mirror) {
		t.Errorf("streaming.Job has\n%v\nand compile.Job has\n%v", public, mirror)
	}
}

// Go ranges over a map in a new order each time, so one comparison could pass by luck.
func TestAJobAlwaysCompilesTheSame(t *testing.T) {
	job := Job{Inputs: []string{"in"}, Memory: 64 << 20, Steps: []Step{{Mapper: "cat", Reducer: "@count"}, {Reducers: 2}}}
	first, _ := job.compile(t.Context())
	for range 200 {
		again, err := job.compile(t.Context())
		if err != nil || !reflect.DeepEqual(again, first) {
			t.Fatalf("error %v; first it was\n%+v\nand then\n%+v", err, first, again)
		}
	}
}

func TestEngineLeavesTheJobAsItIs(t *testing.T) {
	t.Chdir(t.TempDir())
	job := Job{
		Inputs: []string{mustWrite(t, "in", []byte("b;a;"))}, RecordDelimiter: ";", PackFiles: true, Output: "out",
		Steps: []Step{{Mapper: "echo $map_input_file", Reducer: "@count"}, {Reducers: 2}},
	}
	job.Memory = 64 << 20 // The default follows the machine's memory, which can change meanwhile.
	before, _ := job.compile(t.Context())
	given, _ := job.compile(t.Context())
	if _, err := engine.Run(t.Context(), given, Options{}.env()); err != nil || !reflect.DeepEqual(given, before) {
		t.Errorf("error %v, and the job is now %+v", err, given)
	}
}

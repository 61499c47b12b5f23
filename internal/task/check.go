package task

import (
	"cmp"
	"fmt"
)

// CheckPrograms reports a program of the step that could not start.
func (s *Step) CheckPrograms() error {
	for _, mapper := range s.Mappers {
		if err := s.checkProgram(Mapper, mapper); err != nil {
			return err
		}
	}
	return cmp.Or(s.checkProgram(Combiner, s.Combiner), s.checkProgram(Reducer, s.Reducer))
}

func (s *Step) checkProgram(role Role, program Program) error {
	if !program.IsProcess() {
		return nil
	}
	command, err := program.Parse()
	if err == nil {
		command.Dir, command.Env = s.Scripts.Dir, s.Scripts.Env
		err = command.Check()
	}
	if err != nil {
		return fmt.Errorf("cannot run the %s: %w", role, err)
	}
	return nil
}

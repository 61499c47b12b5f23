package task

import (
	"cmp"
	"fmt"
)

// CheckPrograms reports a program of the step that could not start. If it is not to run here,
// only its command's syntax can be judged.
func (s *Step) CheckPrograms(here bool) error {
	for _, mapper := range s.Mappers {
		if err := s.checkProgram(Mapper, mapper, here); err != nil {
			return err
		}
	}
	return cmp.Or(s.checkProgram(Combiner, s.Combiner, here), s.checkProgram(Reducer, s.Reducer, here))
}

func (s *Step) checkProgram(role Role, program Program, here bool) error {
	if !program.IsProcess() {
		return nil
	}
	command, err := program.Parse()
	if err == nil && here {
		command.Dir, command.Env = s.Scripts.Dir, s.Scripts.Env
		err = command.Check()
	}
	if err != nil {
		return &ProgramError{role, program.Command, err}
	}
	return nil
}

// A ProgramError is a command that could not start.
type ProgramError struct {
	Role    Role
	Command string
	Err     error
}

func (e *ProgramError) Error() string { return fmt.Sprintf("cannot run the %s: %v", e.Role, e.Err) }
func (e *ProgramError) Unwrap() error { return e.Err }

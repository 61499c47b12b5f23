package stores

import "github.com/mrstream/mrstream/internal/store"

// Export returns what a task on another machine needs for each store that has been used.
func (s Set) Export() (all []store.Environment, _ error) {
	for kind := range kinds {
		exporter, ok := store.As[store.Exporter](s.at(kind))
		if !ok {
			continue
		}
		environment, err := exporter.Export(s.Context())
		if err != nil {
			return nil, err
		}
		all = append(all, environment)
	}
	return all, nil
}

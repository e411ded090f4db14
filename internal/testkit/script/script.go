// Package script keeps the calls that a stand-in has had, and the faults that a test has planned for its next ones.
package script

import (
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Script is for a stand-in to embed, with its own type of fault. The zero value is ready for use.
type Script[Fault any] struct {
	mu      sync.Mutex
	calls   []string
	planned []plan[Fault]
}

type plan[Fault any] struct {
	match string
	fault Fault
}

func describe(r *http.Request) string { return r.Method + " " + r.URL.RequestURI() }

// Record notes a call.
func (s *Script[Fault]) Record(r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, describe(r))
}

// Calls counts the calls so far whose method and address contain match, such as "PATCH ".
func (s *Script[Fault]) Calls(match string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for _, call := range s.calls {
		if strings.Contains(call, match) {
			count++
		}
	}
	return count
}

// Spoil plans faults, one each, for the next calls whose method and address contain match.
func (s *Script[Fault]) Spoil(match string, faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, fault := range faults {
		s.planned = append(s.planned, plan[Fault]{match: match, fault: fault})
	}
}

// ClearFaults drops the faults that have not happened yet.
func (s *Script[Fault]) ClearFaults() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.planned = nil
}

// TakeFault uses up the first fault that is planned for a call. It returns otherwise if there is none.
func (s *Script[Fault]) TakeFault(r *http.Request, otherwise Fault) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := describe(r)
	for i, planned := range s.planned {
		if strings.Contains(call, planned.match) {
			s.planned = slices.Delete(s.planned, i, i+1)
			return planned.fault
		}
	}
	return otherwise
}

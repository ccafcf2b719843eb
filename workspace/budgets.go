package workspace

import "fmt"

const (
	defaultStateMegabytes = 10_000
	maxStateMegabytes     = 1_000_000_000
)

// BudgetSettings limit the resources that all projects share.
type BudgetSettings struct {
	NativeBuilds   int `json:"nativeBuilds"`   // the number of concurrent native builds; 0 derives it from cores and memory
	StateMegabytes int `json:"stateMegabytes"` // the size limit of the state directory; 0 disables the limit
}

func (s BudgetSettings) validate() error {
	if s.NativeBuilds < 0 {
		return fmt.Errorf(`"budgets.nativeBuilds" must not be negative, got %d`, s.NativeBuilds)
	}
	if s.StateMegabytes < 0 || s.StateMegabytes > maxStateMegabytes {
		return fmt.Errorf(`"budgets.stateMegabytes" must be from 0 to %d, got %d`, maxStateMegabytes, s.StateMegabytes)
	}
	return nil
}

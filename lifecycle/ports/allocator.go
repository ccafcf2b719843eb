// Package ports assigns TCP ports to projects, and finds the processes that listen on them.
package ports

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"gorm.io/gorm"

	"rnws/internal/apierror"
	"rnws/workspace/store"
)

const (
	defaultFirstPort = 8081
	// MaxPort is the highest TCP port number.
	MaxPort = 65535
)

type assignment struct {
	Root string `gorm:"primaryKey"`
	Port int
}

func (assignment) TableName() string { return "ports" }

// Allocator assigns each project a distinct port that stays the same across starts.
type Allocator struct {
	db        *store.DB
	firstPort string

	mu           sync.Mutex
	reservations map[string]int // keyed by project root; the server may not have bound the port yet
}

// NewAllocator returns an Allocator that stores its assignments in machine. Ports start at RNWS_FIRST_PORT, or else
// 8081.
func NewAllocator(machine *store.DB) *Allocator {
	return NewAllocatorWithFirstPort(machine, cmp.Or(os.Getenv("RNWS_FIRST_PORT"), strconv.Itoa(defaultFirstPort)))
}

// NewAllocatorWithFirstPort is NewAllocator with firstPort in place of RNWS_FIRST_PORT. Allocate validates it.
func NewAllocatorWithFirstPort(machine *store.DB, firstPort string) *Allocator {
	return &Allocator{db: machine, firstPort: firstPort, reservations: map[string]int{}}
}

// Unassign deletes the port assignments of the project at root and its services, so that other projects can use the ports.
func (a *Allocator) Unassign(root string) error {
	return a.db.WithWriter(func(db *gorm.DB) error {
		return db.Where("root = ? OR instr(root, ?) = 1", root, root+serviceKeySeparator).Delete(&assignment{}).Error
	})
}

// Reassign transfers the port assignments of oldRoot and its services to newRoot.
func (a *Allocator) Reassign(oldRoot, newRoot string) error {
	return a.db.WithWriter(func(db *gorm.DB) error {
		return db.Exec("UPDATE OR REPLACE ports SET root = ? || substr(root, length(?) + 1) WHERE root = ? OR instr(root, ?) = 1",
			newRoot, oldRoot, oldRoot, oldRoot+serviceKeySeparator).Error
	})
}

// GetAssignedPort returns the port assigned to root, or 0. It ignores store errors, which Allocate reports.
func (a *Allocator) GetAssignedPort(root string) int {
	var row assignment
	_ = a.db.WithConnections(func() error { return a.db.Reader.Where("root = ?", root).Find(&row).Error })
	return row.Port
}

// Allocate reserves a free port for root that is not in excludedPorts: its assigned port if possible, and otherwise
// the lowest unassigned one.
func (a *Allocator) Allocate(root string, excludedPorts []int) (int, error) {
	firstPort, err := strconv.Atoi(a.firstPort)
	if err != nil || firstPort < 1 || firstPort > MaxPort {
		return 0, apierror.InvalidInput.New("RNWS_FIRST_PORT is %q, which is not a port", a.firstPort).
			WithNext("set RNWS_FIRST_PORT to a number from 1 to %d, then run rnws shutdown", MaxPort)
	}
	a.mu.Lock()
	defer a.mu.Unlock()

	var rows []assignment
	if err := a.db.WithWriter(func(db *gorm.DB) error { return db.Find(&rows).Error }); err != nil {
		return 0, err
	}
	isAvailable := func(port int) bool {
		return !slices.Contains(excludedPorts, port) && a.findReservationOwner(root, port) == "" && FindListeningAddr(port) == ""
	}
	assignedPorts := map[int]bool{}
	for _, row := range rows {
		if row.Root == root && isAvailable(row.Port) {
			a.reservations[root] = row.Port
			return row.Port, nil
		}
		assignedPorts[row.Port] = true
	}
	for port := firstPort; port <= MaxPort; port++ {
		if !assignedPorts[port] && isAvailable(port) {
			return port, a.assignPort(root, port)
		}
	}
	return 0, ErrPortInUse.New("no port at or above %d is free", firstPort).WithNext("rnws up --port PORT")
}

// Reserve reserves port for root and overrides the assignment of any stopped project. If another project has port
// reserved, Reserve changes nothing and returns that project's root.
func (a *Allocator) Reserve(root string, port int) (reservedBy string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	reservedBy = a.findReservationOwner(root, port)
	if reservedBy != "" {
		return reservedBy, nil
	}
	return "", a.assignPort(root, port)
}

// Release ends the reservation of root. The assignment remains.
func (a *Allocator) Release(root string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.reservations, root)
}

// IsReservedByOther reports whether a project other than root has port reserved.
func (a *Allocator) IsReservedByOther(root string, port int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.findReservationOwner(root, port) != ""
}

func (a *Allocator) findReservationOwner(root string, port int) string {
	for otherRoot, reservedPort := range a.reservations {
		if reservedPort == port && otherRoot != root {
			return otherRoot
		}
	}
	heldFor := findHeldPortOwner(port)
	if heldFor != root {
		return heldFor
	}
	return ""
}

func (a *Allocator) assignPort(root string, port int) error {
	a.reservations[root] = port
	replaceAssignment := func(tx *gorm.DB) error {
		if err := tx.Where("root = ? OR port = ?", root, port).Delete(&assignment{}).Error; err != nil {
			return err
		}
		return tx.Create(&assignment{root, port}).Error
	}
	return a.db.WithWriter(func(db *gorm.DB) error { return db.Transaction(replaceAssignment) })
}

// FindListeningAddr returns the loopback address that accepts connections on port, or "". It dials instead of binding,
// because a trial bind could take the port from a starting server. It ignores the ports of MarkHeld.
func FindListeningAddr(port int) string {
	if findHeldPortOwner(port) != "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	for _, host := range []string{"127.0.0.1", "::1"} {
		addr := net.JoinHostPort(host, strconv.Itoa(port))
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err == nil {
			conn.Close()
		}
		if err == nil || os.IsTimeout(err) { // a listener with a full backlog causes a timeout
			return addr
		}
	}
	return ""
}

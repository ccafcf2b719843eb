package devices

import "context"

// AllPermissions is the wildcard name for every permission that can be set in advance.
const AllPermissions = "all"

// PermissionChange is one entry of a Maestro permissions map.
type PermissionChange struct {
	Name  string // AllPermissions, one of Maestro's names such as medialibrary, or a platform-specific name
	Value string // allow, deny or unset; also always, inuse or never for location, and limited for photos
}

// GetAction returns the action of Driver.ChangePermission that corresponds to Value, or "" if Value is invalid.
func (c PermissionChange) GetAction() string {
	switch c.Value {
	case "allow", "always", "inuse", "limited":
		return "grant"
	case "deny", "never":
		return "revoke"
	case "unset":
		return "reset"
	default:
		return ""
	}
}

// PermissionsDriver is a Driver that can set permissions for the lifetime of a binding.
type PermissionsDriver interface {
	// SetPermission journals the previous state, then applies change to target.App. isApplicable is
	// false if the platform has no such permission, or if the app does not request it.
	SetPermission(ctx context.Context, target SettingsTarget, change PermissionChange) (isApplicable bool, err error)
}

package binding

import (
	"encoding/json"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"rnws/devices"
	"rnws/workspace/store"
)

// bindingStore persists bindings and their undo log in the machine's database, for the next supervisor.
type bindingStore struct{ db *store.DB }

// bindingRecord is the stored form of a Binding.
type bindingRecord struct {
	Info
	Session Session     `json:"session"`
	App     devices.App `json:"app"`
}

type bindingRow struct {
	DeviceID string        `gorm:"column:device;primaryKey"`
	Record   bindingRecord `gorm:"column:terms;serializer:json"`
}

func (bindingRow) TableName() string { return "bindings" }

// changeRow is one entry of the undo log.
type changeRow struct {
	ID       int64  `gorm:"column:id"`
	DeviceID string `gorm:"column:device"`
	Root     string `gorm:"column:root"`
	Kind     string `gorm:"column:kind"`
	Data     string `gorm:"column:data"`
}

func (changeRow) TableName() string { return "changes" }

func (r changeRow) toChange() devices.Change {
	return devices.Change{Kind: r.Kind, Data: json.RawMessage(r.Data)}
}

func (s *bindingStore) listBindings() (rows []bindingRow, err error) {
	err = s.db.WithWriter(func(db *gorm.DB) error { return db.Find(&rows).Error })
	return rows, err
}

func (s *bindingStore) saveBinding(record bindingRecord) error {
	return s.db.WithWriter(func(db *gorm.DB) error {
		return db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&bindingRow{DeviceID: record.Device.ID, Record: record}).Error
	})
}

func (s *bindingStore) deleteBinding(deviceID string) error {
	return s.db.WithWriter(func(db *gorm.DB) error { return db.Delete(&bindingRow{DeviceID: deviceID}).Error })
}

// insertChange ignores a change whose Kind is already stored for the device, because the first one has the original state.
func (s *bindingStore) insertChange(info Info, change devices.Change) error {
	row := changeRow{DeviceID: info.Device.ID, Root: info.Root, Kind: change.Kind, Data: string(change.Data)}
	return s.db.WithWriter(func(db *gorm.DB) error { return db.Clauses(clause.OnConflict{DoNothing: true}).Create(&row).Error })
}

// listChanges returns the changes of deviceID, newest first.
func (s *bindingStore) listChanges(deviceID string) (rows []changeRow, err error) {
	err = s.db.WithWriter(func(db *gorm.DB) error { return db.Where("device = ?", deviceID).Order("id DESC").Find(&rows).Error })
	return rows, err
}

func (s *bindingStore) deleteChange(row changeRow) error {
	return s.db.WithWriter(func(db *gorm.DB) error { return db.Delete(&row).Error })
}

func (s *bindingStore) deleteChanges(deviceID string) error {
	return s.db.WithWriter(func(db *gorm.DB) error { return db.Where("device = ?", deviceID).Delete(&changeRow{}).Error })
}

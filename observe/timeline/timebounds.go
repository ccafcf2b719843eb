package timeline

import (
	"math"
	"time"

	"gorm.io/gorm"
)

// eventsPerTimeBound is the distance between two timeBoundRows, unless a batch is larger.
const eventsPerTimeBound = 500

// timeBoundRow states that no event from Seq on is older than Time.
type timeBoundRow struct {
	Time int64 `gorm:"primaryKey;autoIncrement:false"`
	Seq  int64
}

func (timeBoundRow) TableName() string { return "time_bounds" }

// updateTimeBounds deletes the bounds that events violate, and adds a bound if one is due. The events follow latestSeq.
func updateTimeBounds(tx *gorm.DB, events []Event, latestSeq int64) error {
	if len(events) == 0 {
		return nil
	}
	oldestTime := int64(math.MaxInt64)
	for _, event := range events {
		oldestTime = min(oldestTime, event.Time.UnixMilli())
	}
	err := tx.Exec("DELETE FROM time_bounds WHERE time > ?", oldestTime).Error
	if err != nil || latestSeq%eventsPerTimeBound+int64(len(events)) < eventsPerTimeBound {
		return err
	}
	return tx.Exec("INSERT OR IGNORE INTO time_bounds (time, seq) VALUES (?, ?)", oldestTime, latestSeq+1).Error
}

// findLastSeqUntil returns a seq, at most latestSeq, such that every later event is newer than until.
func findLastSeqUntil(db *gorm.DB, until time.Time, latestSeq int64) (int64, error) {
	bound := timeBoundRow{Seq: latestSeq + 1}
	err := db.Where("time > ?", until.UnixMilli()).Order("time").Limit(1).Find(&bound).Error
	return min(latestSeq, bound.Seq-1), err
}

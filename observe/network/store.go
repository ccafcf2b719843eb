package network

import (
	"log/slog"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"rnws/internal/redact"
	"rnws/workspace/store"
)

// ruleRecord is a rule without its secrets: it has no Body, and its URL is redacted.
type ruleRecord struct {
	Rule           Rule   `json:"rule"`
	RunID          string `json:"runId"`
	OwnerID        string `json:"ownerId"`
	Session        string `json:"session"`
	LacksBody      bool   `json:"lacksBody,omitempty"`
	HasRedactedURL bool   `json:"hasRedactedUrl,omitempty"`
	EndMessage     string `json:"endMessage,omitempty"` // set once the rule has ended, until Session is warned
}

type ruleRow struct {
	Version int64      `gorm:"primaryKey;autoIncrement:false"`
	Record  ruleRecord `gorm:"serializer:json"`
}

func (ruleRow) TableName() string { return "network_rules" }

func newRuleRow(rule *Rule, redactor *redact.Redactor) ruleRow {
	record := ruleRecord{Rule: *rule, RunID: rule.runID, OwnerID: rule.ownerID, Session: rule.session, EndMessage: rule.endMessage}
	record.Rule.Body = ""
	record.Rule.URL = redactor.Text(rule.URL)
	record.LacksBody = rule.lacksBody || rule.Body != ""
	record.HasRedactedURL = rule.hasRedactedURL || record.Rule.URL != rule.URL
	return ruleRow{rule.addedVersion, record}
}

func (row ruleRow) toRule() *Rule {
	record := row.Record
	rule := record.Rule
	rule.addedVersion = row.Version
	rule.runID = record.RunID
	rule.ownerID = record.OwnerID
	rule.session = record.Session
	rule.lacksBody = record.LacksBody
	rule.hasRedactedURL = record.HasRedactedURL
	rule.endMessage = record.EndMessage
	return &rule
}

// ruleStore persists rules for the next supervisor. Its errors are only logged: a rule works without its row, and the
// next supervisor reports each mock that it finds in an app but not in the store.
type ruleStore struct {
	db       *store.DB
	redactor *redact.Redactor
}

func (s ruleStore) runStatement(statement func(*gorm.DB) *gorm.DB) {
	if err := s.db.WithWriter(func(db *gorm.DB) error { return statement(db).Error }); err != nil {
		slog.Error("cannot access the stored network rules", "error", err)
	}
}

// loadRules returns the stored rules, oldest first.
func (s ruleStore) loadRules() (rules []*Rule) {
	var rows []ruleRow
	s.runStatement(func(db *gorm.DB) *gorm.DB { return db.Order("version").Find(&rows) })
	for _, row := range rows {
		rules = append(rules, row.toRule())
	}
	return rules
}

func (s ruleStore) saveRule(rule *Rule) {
	row := newRuleRow(rule, s.redactor)
	s.runStatement(func(db *gorm.DB) *gorm.DB { return db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row) })
}

func (s ruleStore) deleteRule(rule *Rule) {
	s.runStatement(func(db *gorm.DB) *gorm.DB { return db.Delete(&ruleRow{}, rule.addedVersion) })
}

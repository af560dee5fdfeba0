package postgres

// SelectCode is the statement of Resolve.
const SelectCode = selectCode

//! Which of many runs no other run beats.

"""Speech onsets: when the response of a trial began."""

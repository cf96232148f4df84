"""Sets the judged bids of one tender side by side, and ranks them."""

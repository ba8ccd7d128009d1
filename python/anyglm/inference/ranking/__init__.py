"""Ranks from votes between pairs of items, without a model to trust."""

from anyglm.inference.ranking.leaderboard import Leaderboard
from anyglm.inference.ranking.summary import LeaderboardSummary

__all__ = ["Leaderboard", "LeaderboardSummary"]

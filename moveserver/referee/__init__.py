"""Matches between engines, their ratings, and batch analysis."""

from moveserver.referee.match import Match, duel
from moveserver.referee.players import Budget, Player
from moveserver.referee.ratings import Elo, MatchStats, Sprt
from moveserver.referee.terms import Terms

__all__ = ["Budget", "Elo", "Match", "MatchStats", "Player", "Sprt", "Terms", "duel"]

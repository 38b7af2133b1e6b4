"""Objects that last between calls: `fermiac start bank`."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass
class BankAccount:
    """An account with a balance."""

    owner: str
    balance: Decimal = Decimal(0)

    def deposit(self, amount: Decimal) -> Decimal:
        """Adds to the balance and returns it."""
        if amount <= 0:
            raise ValueError("A deposit must be positive.")
        self.balance += amount
        return self.balance

    def withdraw(self, amount: Decimal) -> Decimal:
        """Takes from the balance and returns it."""
        if not 0 < amount <= self.balance:
            raise ValueError(f"A withdrawal must be positive and at most {self.balance}.")
        self.balance -= amount
        return self.balance


def open_account(owner: str, balance: Decimal = Decimal(0)) -> BankAccount:
    """Opens an account. Use `deposit` and `withdraw` on it with call_object_method."""
    return BankAccount(owner, balance)


def transfer(source: BankAccount, target: BankAccount, amount: Decimal) -> None:
    """Moves money between two accounts."""
    source.withdraw(amount)
    target.deposit(amount)

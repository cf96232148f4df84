from django import template

from clustervet.accounts.models import User
from ratings.models import Provider, Watch

register = template.Library()


@register.filter
def watched_by(provider: Provider, user: User) -> bool:
    return Watch.objects.filter(provider=provider, user=user).exists()

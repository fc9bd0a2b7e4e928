"""What several of these test files share."""

FACTS = [
    "Deploys go out on Fridays",
    "The useAuth hook wraps the session",
    "Python names are snake_case",
    "The engine is written in C++",
    "The firmware is plain C",
    "Meets at the Café Müller",
    "数据库迁移在周五进行",
    "テストは必ず日本語で書く",
    "배포는 금요일에 합니다",
    "Bought a standing desk",
]

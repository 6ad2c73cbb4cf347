"""What a survey reports: frequency tables, the PRISMA flow, changes and a bibliography."""

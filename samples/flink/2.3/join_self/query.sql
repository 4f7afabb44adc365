INSERT INTO report.mentors SELECT d.name, m.name, m.grade - d.grade FROM staff.drivers d JOIN staff.drivers m ON d.mentor_id = m.id;
